package shard

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/peer"
	"github.com/skiff/skiff/internal/support/batch"
)

// contactWith gives a node that has given that answer to its last poll, and serves lookups of one alias with that function.
func contactWith(polled pollAnswer, serve func(context.Context) (*link.Link, error)) *contact {
	limits := batch.Limits{Items: 1, Running: 1, Waiting: 1, Timeout: 100 * time.Millisecond}
	c := &contact{}
	c.latest.Store(&polled)
	c.lookups = batch.New(limits, func(ctx context.Context, _ []string) ([]*link.Link, error) {
		found, err := serve(ctx)
		return []*link.Link{found}, err
	})
	return c
}

func serveFrozen(ctx context.Context) (*link.Link, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestTheLastNodeIsAskedOnceThePollsHaveMissedTheFrozenOnes(t *testing.T) {
	lastPolls := map[string]pollAnswer{
		"it still had a leader": {Ready: true, HasLeader: true},
		"it had no leader":      {Ready: true},
		"it was not ready":      {},
	}
	for name, lastPoll := range lastPolls {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { lookUpWhileTwoAreFrozen(t, lastPoll) })
		})
	}
}

func lookUpWhileTwoAreFrozen(t *testing.T, survivorsPoll pollAnswer) {
	const untilNoticed = 450 * time.Millisecond
	other := newRemote("two")
	leader := contactWith(pollAnswer{Ready: true, HasLeader: true, Leading: true}, serveFrozen)
	follower := contactWith(pollAnswer{Ready: true, HasLeader: true}, serveFrozen)
	survivor := contactWith(survivorsPoll, func(context.Context) (*link.Link, error) {
		if other.lookupTerms().NeedsLeader {
			return nil, peer.RemoteError("no quorum")
		}
		return &link.Link{Alias: "held"}, nil
	})
	other.contacts.Store(&[]*contact{leader, follower, survivor})
	time.AfterFunc(untilNoticed, func() {
		other.note(leader, nil)
		other.note(follower, nil)
	})

	router := &Router{}
	router.forwards.lookups = prometheus.NewCounter(prometheus.CounterOpts{Name: "lookups"})
	began := time.Now()
	_, found, err := router.lookUpIn(other, "held")
	require.NoError(t, err)
	assert.True(t, found)
	assert.Less(t, time.Since(began), untilNoticed+200*time.Millisecond)
}
