package opening_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/domain"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener/opening"
	"github.com/skiff/skiff/internal/shortener/usecase"
)

// promisedWait is what promise 3 allows for a path that is no live link's exact alias.
const promisedWait = time.Second

// cutOffNode holds some links. Its leader is silent, and it does not know so yet.
type cutOffNode struct {
	// Shards is nil, and stands for the methods that no visit needs.
	usecase.Shards
	held map[string]link.Link
	// firstLookup is how long the first lookup takes.
	firstLookup time.Duration
	// failsUntil is when lookups begin to work. Those in another shard may fail for a moment.
	failsUntil time.Time
}

func (n *cutOffNode) ShardOf(link.Key) string { return "main" }
func (n *cutOffNode) IsOwn(string) bool       { return true }
func (n *cutOffNode) ClusterVersion() int     { return fsm.Version }
func (n *cutOffNode) IsWithheld() bool        { return false }
func (n *cutOffNode) Domains() *domain.Set    { return domain.NewSet(nil) }

func (n *cutOffNode) Query(ctx context.Context, _ string, _ []byte) ([]byte, error) {
	<-ctx.Done()
	return nil, cluster.ErrNoQuorum
}

func (n *cutOffNode) Find(request fsm.PathRequest) (domain.Match, error) {
	match := domain.Match{Domain: n.Domains().Default()}
	if held, found := n.held[request.Path]; found {
		match.Link = &held
	}
	return match, nil
}

func (n *cutOffNode) Link(alias string) (link.Link, bool, error) {
	time.Sleep(n.firstLookup)
	n.firstLookup = 0
	if time.Now().Before(n.failsUntil) {
		return link.Link{}, false, context.DeadlineExceeded
	}
	held, found := n.held[alias]
	return held, found, nil
}

// holding gives a node that has the link, under its own alias and under the later alias "renamed".
func holding(l link.Link) *cutOffNode {
	return &cutOffNode{held: map[string]link.Link{l.Alias: l, "renamed": link.PointerTo(l, "renamed", 1)}}
}

// visit must run on the clock of synctest.
func (n *cutOffNode) visit(t *testing.T, path string) (opened opening.Opened, took time.Duration, err error) {
	state := usecase.NewState(usecase.StateConfig{Shards: n, Machine: n, Clock: time.Now})
	opener := opening.NewOpener(opening.Config{State: state, Links: n})
	began := time.Now()
	opened, err = opener.Open(t.Context(), opening.Request{Path: path}, nil)
	took = time.Since(began)

	time.Sleep(2 * usecase.ConfirmTimeout) // The questions to the leader end by themselves.
	return opened, took, err
}

func TestAHeldFallbackIsServedInTimeWhileTheLeaderIsSilent(t *testing.T) {
	routing := link.Routing{Fallback: "https://example.com/over"}
	ended := link.Link{Alias: "offer", URL: "https://example.com/", ExpiresAt: 1, Rules: &link.Rules{Routing: routing}}
	for _, path := range []string{"offer", "renamed"} {
		for _, firstLookup := range []time.Duration{0, 750 * time.Millisecond} {
			synctest.Test(t, func(t *testing.T) {
				n := holding(ended)
				n.firstLookup = firstLookup
				opened, took, err := n.visit(t, path)
				require.NoError(t, err)
				assert.True(t, opened.FallsBack)
				assert.LessOrEqual(t, took, promisedWait, "%s after a lookup of %v", path, firstLookup)
			})
		}
	}
}

func TestALinkThatMayHaveStartedEarlyIsNotDeniedWithoutTheLeader(t *testing.T) {
	routing := link.Routing{StartsAt: link.Never - 1}
	scheduled := link.Link{Alias: "launch", URL: "https://example.com/", ExpiresAt: link.Never, Rules: &link.Rules{Routing: routing}}
	for _, path := range []string{"launch", "renamed"} {
		synctest.Test(t, func(t *testing.T) {
			_, _, err := holding(scheduled).visit(t, path)
			assert.ErrorIs(t, err, cluster.ErrNoQuorum, path)
		})
	}
}

func TestALinkThatHasEndedIsDeniedWithoutTheLeader(t *testing.T) {
	ended := link.Link{Alias: "offer", URL: "https://example.com/", ExpiresAt: 1}
	for _, path := range []string{"offer", "renamed"} {
		synctest.Test(t, func(t *testing.T) {
			_, _, err := holding(ended).visit(t, path)
			assert.ErrorIs(t, err, usecase.ErrNotFound, path)
		})
	}
}

func TestAHeldLinkIsServedInTimeAfterAFailedLookup(t *testing.T) {
	live := link.Link{Alias: "offer", URL: "https://example.com/", ExpiresAt: link.Never}
	for _, path := range []string{"offer", "renamed"} {
		synctest.Test(t, func(t *testing.T) {
			n := holding(live)
			n.failsUntil = time.Now().Add(850 * time.Millisecond) // Until after the pointer has waited for the leader.
			opened, took, err := n.visit(t, path)
			require.NoError(t, err, path)
			assert.Equal(t, live.URL, opened.Link.URL)
			assert.LessOrEqual(t, took, promisedWait, path)
		})
	}
}
