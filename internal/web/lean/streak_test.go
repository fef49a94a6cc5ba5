package lean_test

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"net/http"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// requestsOfAStreak is enough to start one, even if a new second begins meanwhile.
const requestsOfAStreak = 17

// busyClient has a connection that is being served in a streak.
type busyClient struct {
	*net.TCPConn
	t      *testing.T
	reader *bufio.Reader
}

func newBusyClient(t *testing.T, f *front) busyClient {
	conn := dial(t, f.address)
	t.Cleanup(func() { _ = conn.Close() })
	client := busyClient{TCPConn: conn, t: t, reader: bufio.NewReader(conn)}
	for range requestsOfAStreak {
		client.send(get("/abc"))
		client.requireAnswers(1)
	}
	return client
}

func (c busyClient) send(text string) {
	_, err := io.WriteString(c, text)
	require.NoError(c.t, err)
}

func (c busyClient) requireAnswers(count int) {
	for range count {
		response, err := http.ReadResponse(c.reader, nil)
		require.NoError(c.t, err)
		require.Equal(c.t, http.StatusOK, response.StatusCode)
		require.NoError(c.t, response.Body.Close())
	}
}

func (c busyClient) requireClosed() {
	_, err := c.reader.ReadByte()
	require.ErrorIs(c.t, err, io.EOF)
}

func TestOnlyABusyConnectionIsServedInAStreak(t *testing.T) {
	var inStreak []bool
	f := startLean(t, newFull(func(http.ResponseWriter, *http.Request) {
		inStreak = append(inStreak, bytes.Contains(debug.Stack(), []byte("serveStreak")))
	}))
	newBusyClient(t, f)
	require.NoError(t, f.Shutdown(t.Context()))
	require.False(t, inStreak[0])
	require.Contains(t, inStreak, true)
}

func TestAStreakServesMoreThanOneReadTakes(t *testing.T) {
	client := newBusyClient(t, startLean(t, newFull(echo)))
	request := get("/" + strings.Repeat("a", 30))
	require.Len(t, request, 65)
	// The requests of 64 bytes end just where a full buffer does, and those of 65 bytes don't.
	for _, request := range []string{strings.Replace(request, "a", "", 1), request} {
		client.send(strings.Repeat(request, 200))
		client.requireAnswers(200)
	}
}

func TestAStreakThatPausesKeepsItsConnection(t *testing.T) {
	t.Parallel()
	client := newBusyClient(t, startLean(t, newFull(echo)))
	time.Sleep(1500 * time.Millisecond)
	client.send(get("/abc"))
	require.NoError(t, client.CloseWrite())
	client.requireAnswers(1)
	client.requireClosed()
}

func TestShutdownEndsAStreak(t *testing.T) {
	f := startLean(t, newFull(echo))
	client := newBusyClient(t, f)
	require.NoError(t, f.Shutdown(t.Context()))
	client.requireClosed()
}

func TestCloseDoesNotWaitForARequestOfAStreak(t *testing.T) {
	started, mayAnswer := make(chan struct{}), make(chan struct{})
	f := startLean(t, newFull(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/slow" {
			close(started)
			<-mayAnswer
		}
	}))
	client := newBusyClient(t, f)
	client.send(get("/slow"))
	<-started
	require.NoError(t, f.Close())
	close(mayAnswer)
	_, err := io.ReadAll(client.reader)
	require.NoError(t, err)
}
