package shortener_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener"
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/support/batch"
)

// hungLog never answers, like a leader that has more than it can take.
type hungLog struct {
	usecase.Shards
	largestEntry atomic.Int64
}

func (*hungLog) IsSharded() bool { return false }

func (*hungLog) ShardOf(link.Key) string { return "main" }

func (l *hungLog) Propose(ctx context.Context, shard string, _ cluster.Class, entry []byte) ([]byte, error) {
	if size := int64(len(entry)); size > l.largestEntry.Load() {
		l.largestEntry.Store(size)
	}
	return l.Query(ctx, shard, nil)
}

func (l *hungLog) Query(ctx context.Context, _ string, _ []byte) ([]byte, error) {
	<-ctx.Done()
	return nil, cluster.ErrNoQuorum
}

type heldLinks map[string]link.Link

func (h heldLinks) Link(alias string) (link.Link, bool, error) {
	l, held := h[alias]
	return l, held, nil
}

func TestOverloadIsShedAtOnceAndTheRestRefusedInTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := &hungLog{}
		service := shortener.New(shortener.Config{Shards: log, DefaultLifetime: link.Forever, Now: time.Now})
		started := time.Now()
		var clients sync.WaitGroup
		var waitingBytes atomic.Int64
		for i := range 1000 {
			clients.Go(func() {
				longURL := fmt.Sprint(i, strings.Repeat("x", link.MaxURLBytes-4))
				_, err := service.Creator.Shorten(longURL)
				if errors.Is(err, batch.ErrFull) {
					assert.Zero(t, time.Since(started))
					return
				}
				assert.ErrorIs(t, err, cluster.ErrNoQuorum)
				assert.Less(t, time.Since(started), 5*time.Second)
				waitingBytes.Add(link.MaxURLBytes)
			})
		}
		clients.Wait()
		assert.Less(t, waitingBytes.Load(), int64(8<<20), "bytes held at once")
		assert.Positive(t, waitingBytes.Load())
		assert.Less(t, log.largestEntry.Load(), int64(cluster.MaxEntryBytes))
	})
}

func TestWithoutALeaderOnlyAnExpiredLinkIsDenied(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		expiry := link.At(time.Now().Add(time.Minute))
		links := heldLinks{"held": {URL: "u", ExpiresAt: expiry}}
		service := shortener.New(shortener.Config{Shards: &hungLog{}, Links: links, Now: time.Now})

		started := time.Now()
		found, err := service.Opener.Resolve("held")
		require.NoError(t, err)
		assert.Equal(t, "u", found.URL)
		assert.Zero(t, time.Since(started))

		_, err = service.Opener.Resolve("absent")
		require.ErrorIs(t, err, cluster.ErrNoQuorum)
		assert.Equal(t, 2*time.Second, time.Since(started))

		<-time.After(time.Until(expiry.UTC()))
		_, err = service.Opener.Resolve("held")
		require.ErrorIs(t, err, usecase.ErrNotFound)
	})
}

// aheadLog is a leader that holds a link, which has not reached the node that asks.
type aheadLog struct {
	hungLog
	newLink frozen.Link
}

func (l *aheadLog) Query(_ context.Context, _ string, question []byte) ([]byte, error) {
	var aliases []string
	if err := cbor.Unmarshal(question, &aliases); err != nil {
		return nil, err
	}
	answers := make([]*frozen.Link, len(aliases))
	if i := slices.Index(aliases, l.newLink.Alias); i >= 0 {
		answers[i] = &l.newLink
	}
	return cbor.Marshal(answers)
}

func TestADoubledSlashIsOnlyTriedOnceTheExactAliasIsKnownToBeMissing(t *testing.T) {
	links := heldLinks{
		"O//Hah": {URL: "doubled", ExpiresAt: link.Never},
		"P//Hah": {URL: "doubled", ExpiresAt: link.Never},
	}
	log := &aheadLog{newLink: frozen.Link{Alias: "O/Hah", URL: "exact", ExpiresAt: link.Never}}
	service := shortener.New(shortener.Config{Shards: log, Links: links, Now: time.Now})
	for alias, want := range map[string]string{"O/Hah": "exact", "P/Hah": "doubled"} {
		found, err := service.Opener.Resolve(alias)
		require.NoError(t, err)
		assert.Equal(t, want, found.URL)
	}
}
