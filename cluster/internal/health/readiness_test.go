package health

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/cluster/internal/limits"
)

var epoch = time.Unix(1e9, 0)

// observeFor shows the same situation at each tick, with the leader's index rising by gain each time.
func observeFor(r *readiness, duration time.Duration, s situation, gain uint64) {
	end := r.now.Add(duration)
	for r.now.Before(end) {
		s.now = r.now.Add(limits.Tick)
		if s.knowsLeader {
			s.leader.at = s.now
		}
		r.observe(s)
		s.leader.index += gain
	}
}

func TestLoneNodeIsReadyOnlyWithData(t *testing.T) {
	empty, survivor := newReadiness(epoch), newReadiness(epoch)
	observeFor(empty, time.Minute, situation{}, 0)
	require.ErrorIs(t, empty.check(), errNeverCaughtUp)
	assert.True(t, empty.alone())

	observeFor(survivor, leaderWait-limits.Tick, situation{hasData: true}, 0)
	require.ErrorIs(t, survivor.check(), errNeverCaughtUp)
	observeFor(survivor, limits.Tick, situation{hasData: true}, 0)
	require.NoError(t, survivor.check())
	assert.False(t, survivor.caughtUp())
}

func TestReadinessFollowsTheLag(t *testing.T) {
	r := newReadiness(epoch)
	following := func(applied, leader uint64) situation {
		return situation{hasData: true, knowsLeader: true, applied: applied, leader: milestone{index: leader}}
	}
	observeFor(r, time.Minute, following(5, 10), 0)
	require.ErrorIs(t, r.check(), errNeverCaughtUp)
	observeFor(r, limits.Tick, following(10, 10), 0)
	require.NoError(t, r.check())

	observeFor(r, maxLag, following(10, 11), 1)
	require.NoError(t, r.check())
	observeFor(r, time.Hour, following(10, 100), 1)
	require.ErrorIs(t, r.check(), errLagging)
	assert.Less(t, len(r.ahead), 100)

	observeFor(r, limits.Tick, situation{hasData: true}, 0)
	require.NoError(t, r.check(), "a lone survivor stays in the balancer")
}

func TestNodeIsNotReadyWithoutAnEditThatPassedItOver(t *testing.T) {
	r := newReadiness(epoch)
	following := func(applied uint64) situation {
		return situation{hasData: true, knowsLeader: true, applied: applied, leader: milestone{index: 10}}
	}
	r.noteMissedEdit(12)
	observeFor(r, limits.Tick, following(10), 0)
	require.ErrorIs(t, r.check(), errMissedEdit)

	observeFor(r, limits.Tick, situation{hasData: true, applied: 10}, 0)
	require.NoError(t, r.check(), "a lone survivor stays in the balancer")
	observeFor(r, limits.Tick, following(11), 0)
	require.ErrorIs(t, r.check(), errMissedEdit)

	observeFor(r, limits.Tick, following(12), 0)
	require.NoError(t, r.check())
}

func TestNodeThatStoodStillIsNotReadyForAMoment(t *testing.T) {
	p := pauseDetector{longestGap: limits.Silence}
	now := time.Now()
	p.noteRunning(now)
	assert.False(t, p.justWoke(now.Add(limits.Silence)))
	now = now.Add(2 * time.Second)
	assert.True(t, p.justWoke(now), "even before its own next tick")
	p.noteRunning(now)
	assert.True(t, p.justWoke(now.Add(limits.Tick)))
	assert.False(t, p.justWoke(now.Add(wakingTime)))
}
