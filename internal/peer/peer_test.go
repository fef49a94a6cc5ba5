package peer

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	echo   = Method[string, string]{Name: "echo"}
	ping   = Method[struct{}, struct{}]{Name: "ping", ForAnyVersion: true}
	search = Method[string, string]{Name: "search", StopsWithCaller: true}
	// searches gets nil when a long search begins, and its context's error when it ends.
	searches = make(chan error)
)

func start(t *testing.T, id ID, secret, cluster string) (*Network, Target) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	self := Target{ID: id, Address: listener.Addr().String()}
	n, err := NewNetwork(Config{
		Self:           self,
		Secret:         secret,
		Cluster:        func() string { return cluster },
		NewestVersion:  2,
		ClusterVersion: func() int { return 2 },
		Logger:         slog.Default(),
	})
	require.NoError(t, err)
	echo.Handle(n, func(ctx context.Context, text string) (string, error) {
		switch text {
		case "hang":
			<-ctx.Done()
			return "", ctx.Err()
		case "fail":
			return "", errors.New("as asked")
		}
		return text, nil
	})
	ping.Handle(n, func(context.Context, struct{}) (struct{}, error) { return struct{}{}, nil })
	search.Handle(n, func(ctx context.Context, text string) (string, error) {
		if text == "long" {
			searches <- nil
			<-ctx.Done()
			searches <- ctx.Err()
		}
		return text, nil
	})
	n.Serve(listener)
	t.Cleanup(n.Close)
	return n, self
}

func TestHandshake(t *testing.T) {
	_, callee := start(t, "b#1", "secret", "ours")
	for name, test := range map[string]struct {
		secret, cluster string
		to              ID
		want            error
	}{
		"member":          {"secret", "ours", "b#1", nil},
		"joiner":          {"secret", "", "", nil},
		"wrong secret":    {"other", "ours", "b#1", ErrWrongSecret},
		"other cluster":   {"secret", "theirs", "", ErrOtherCluster},
		"before its wipe": {"secret", "ours", "b#0", ErrOtherNode},
	} {
		caller, _ := start(t, "a#1", test.secret, test.cluster)
		answer, err := echo.Call(t.Context(), caller, Target{test.to, callee.Address}, "hello")
		require.ErrorIs(t, err, test.want, name)
		assert.Equal(t, test.want == nil, answer == "hello", name)
	}
}

func TestCalleeRefusesAWrongSecretThatTheCallerOverlooks(t *testing.T) {
	_, callee := start(t, "b#1", "secret", "ours")
	for _, change := range []func(*tls.Config){func(*tls.Config) {}, func(c *tls.Config) { c.Certificates = nil }} {
		caller, _ := start(t, "a#1", "other", "ours")
		caller.tls.VerifyConnection = nil
		change(caller.tls)
		_, err := echo.Call(t.Context(), caller, callee, "hello")
		require.Error(t, err)
	}
}

func TestProtocolRangesMustOverlap(t *testing.T) {
	require.NoError(t, judge(hello{OldestProtocol: 1, NewestProtocol: 2}, hello{OldestProtocol: 2, NewestProtocol: 3}))
	require.ErrorIs(t, judge(hello{OldestProtocol: 1, NewestProtocol: 1}, hello{OldestProtocol: 2, NewestProtocol: 3}), ErrProtocol)
	require.ErrorIs(t, judge(hello{OldestProtocol: 2, NewestProtocol: 3}, hello{OldestProtocol: 1, NewestProtocol: 1}), ErrProtocol)
}

func TestCallsOutliveFailuresAndAMove(t *testing.T) {
	caller, callerTarget := start(t, "a#1", "secret", "ours")
	first, callee := start(t, "b#1", "secret", "ours")

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := echo.Call(ctx, caller, callee, "hang")
	require.ErrorContains(t, err, "deadline")
	_, err = echo.Call(t.Context(), caller, callee, "fail")
	require.Equal(t, RemoteError("as asked"), err)

	first.Close()
	moved, _ := start(t, "b#1", "secret", "ours")
	_, err = echo.Call(t.Context(), moved, callerTarget, "here I am")
	require.NoError(t, err)
	assert.Equal(t, callee.Address, caller.Address(callee), "a hint waits until the recorded address has failed")
	_, err = echo.Call(t.Context(), caller, callee, "hello")
	require.Error(t, err)
	answer, err := echo.Call(t.Context(), caller, callee, "hello")
	require.NoError(t, err)
	assert.Equal(t, "hello", answer)
}

func TestCancelledCallCostsOnlyItsOwnConnection(t *testing.T) {
	caller, _ := start(t, "a#1", "secret", "ours")
	_, callee := start(t, "b#1", "secret", "ours")
	for range 3 {
		conn, err := caller.Dial(t.Context(), callee, purposeCalls)
		require.NoError(t, err)
		require.True(t, caller.idle.keep(callee.ID, conn))
	}

	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(200*time.Millisecond, cancel)
	_, err := echo.Call(ctx, caller, callee, "hang")
	require.ErrorIs(t, err, context.Canceled)

	left := caller.idle.takeAll(callee.ID)
	require.Len(t, left, 2)
	for _, conn := range left {
		_, err := caller.exchange(t.Context(), conn, callee.ID, call{Method: "echo"})
		assert.NoError(t, err, "the connection is still open")
	}
}

func TestNodeThatIsTooOldForTheClusterGetsOnlyMethodsForAnyVersion(t *testing.T) {
	old, _ := start(t, "a#1", "secret", "ours")
	old.config.NewestVersion = 0 // as the first release's hello has it
	_, callee := start(t, "b#1", "secret", "ours")

	_, err := echo.Call(t.Context(), old, callee, "hello")
	require.ErrorContains(t, err, "too old for cluster version 2")
	_, err = ping.Call(t.Context(), old, callee, struct{}{})
	require.NoError(t, err)
}

func TestAHandlerThatStopsWithItsCallerEndsAtOnceAndLeavesTheConnectionUsable(t *testing.T) {
	callee, target := start(t, "b#1", "secret", "ours")
	caller, _ := start(t, "a#1", "secret", "ours")
	for range 3 {
		answer, err := search.Call(t.Context(), caller, target, "quick")
		require.NoError(t, err)
		assert.Equal(t, "quick", answer)
	}
	callee.mu.Lock()
	assert.Len(t, callee.open, 1)
	callee.mu.Unlock()

	// The call has no deadline, so only the caller's going can end the handler within a minute.
	ctx, giveUp := context.WithCancel(t.Context())
	go func() {
		assert.NoError(t, <-searches)
		giveUp()
	}()
	_, err := search.Call(ctx, caller, target, "long")
	require.ErrorIs(t, err, context.Canceled)
	assert.ErrorIs(t, <-searches, context.Canceled)
}
