package lean_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/skiff/skiff/internal/web/intake"
	"github.com/skiff/skiff/internal/web/lean"
)

const patience = 20 * time.Second

// echo answers with all that it has seen of a request.
func echo(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	switch r.URL.Path {
	case "/panic":
		panic("as asked")
	case "/close":
		w.Header().Set("Connection", "close")
	case "/redirect":
		w.Header().Set("Location", "https://example.com/\r\nInjected: "+r.URL.RawQuery)
		w.WriteHeader(http.StatusFound)
		w.Header().Set("Too-Late", "1")
		return
	}
	fmt.Fprintf(w, "%s %q %#v %q %v %q %v", r.Method, r.RequestURI, *r.URL, r.Host, r.Header, body, err)
}

func newFull(handler http.HandlerFunc) *http.Server {
	return &http.Server{
		Handler:           handler,
		MaxHeaderBytes:    16 << 10,
		ReadHeaderTimeout: patience,
		WriteTimeout:      patience,
		IdleTimeout:       patience,
		ErrorLog:          log.New(io.Discard, "", 0),
	}
}

func listen(t *testing.T) net.Listener {
	port, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	return port
}

// lingering is a port whose connections read all that the client sends before they close. Otherwise they would be reset, and
// could lose answers that are still on their way.
type lingering struct{ net.Listener }

func (l lingering) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return lingeringConn{conn.(*net.TCPConn)}, nil
}

type lingeringConn struct{ *net.TCPConn }

func (c lingeringConn) Close() error {
	// These only fail if the client has gone.
	_ = c.CloseWrite()
	_ = c.SetReadDeadline(time.Now().Add(patience))
	_, _ = io.Copy(io.Discard, c.TCPConn)
	return c.TCPConn.Close()
}

// front is a server whose lean front takes all but the paths that start with /full.
type front struct {
	*lean.Server
	address string
	// servedLean leaves out a request at which the connection is taken back.
	servedLean atomic.Int64
}

func startLean(t *testing.T, full *http.Server) *front {
	return startLeanOn(t, listen(t), full)
}

func startLeanOn(t *testing.T, port net.Listener, full *http.Server) *front {
	f := &front{address: port.Addr().String()}
	handler := full.Handler
	counted := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.servedLean.Add(1)
		handler.ServeHTTP(w, r)
	})
	f.Server = lean.NewServer(full, port, func(r *http.Request) http.Handler {
		if strings.HasPrefix(r.URL.Path, "/full") {
			return nil
		}
		return counted
	})
	go func() { _ = f.Serve() }()
	t.Cleanup(func() { _ = f.Close() })
	return f
}

func dial(t *testing.T, address string) *net.TCPConn {
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
	require.NoError(t, err)
	require.NoError(t, conn.SetDeadline(time.Now().Add(patience)))
	return conn.(*net.TCPConn)
}

func get(path string) string {
	return "GET " + path + " HTTP/1.1\r\nHost: s.example\r\n\r\n"
}

// pick gives the first choice most of the time, so that many requests are odd in only one way.
func pick(random *rand.Rand, choices ...string) string {
	if random.IntN(6) > 0 {
		return choices[0]
	}
	return choices[random.IntN(len(choices))]
}

func generateRequest(random *rand.Rand) string {
	paths := []string{"/abc", "/full", "/redirect?a=%0d", "//a//", "/a%2Fb", "/%F0%9F%98%80", "/é", "/a/../b", "/a?b#c"}
	path := pick(random, paths[random.IntN(len(paths))], "/%zz", "/a b", "*", "http://other.example/abc", "/close", "/panic", "/\x7f")
	host := pick(random, "Host: s.example\r\n", "", "Host: a\r\nHost: b\r\n", "Host: a b\r\n", "host:\r\n", "Host : a\r\n")
	field := pick(random, "user-agent: x \r\nA: "+strconv.Itoa(random.IntN(2))+"\r\n", "A: 1\r\nA: 2\r\n", "",
		"Connection: close\r\n", "Connection: keep-alive\r\n", "Connection: upgrade\r\nUpgrade: h2c\r\n", "Pragma: no-cache\r\n",
		"Expect: 100-continue\r\n", "Expect: more\r\n", "A: 1\r\n folded\r\n", "A: 1\nB: 2\r\n", "A: \x00\r\n", ": empty\r\n", "bare\r\n",
		"Cookie: "+strings.Repeat("x", 3900+random.IntN(300))+"\r\n", strings.Repeat("Many: 1\r\n", 60))
	start := path + " " + pick(random, "HTTP/1.1", "HTTP/1.0", "HTTP/1.1 ", "HTTP/2.0") + "\r\n" + host + field
	if random.IntN(3) > 0 {
		return pick(random, "GET", "get", "DELETE") + " " + start + pick(random, "\r\n", "\n", "Content-Length: 2\r\n\r\nab")
	}

	// A front that took the body for a request would answer once too often.
	body := pick(random, get("/smuggled"), "", strings.Repeat("x", 5000))
	length := "Content-Length: " + strconv.Itoa(len(body)) + "\r\n"
	chunked := "Transfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n0\r\n\r\n"
	rest := pick(random, length+"\r\n"+body, chunked, length+chunked, length+length+"\r\n"+body, "\r\n",
		length+"Content-Length: 1\r\n\r\n"+body, "Content-Length: +1\r\n\r\nx", "Content-Length: 01\r\n\r\nx")
	return "POST " + start + rest + pick(random, "", "\r\n")
}

// converse sends the text in pieces, and gives all the answers in a form that can be compared.
func converse(t *testing.T, address string, pieces []string) []string {
	conn := dial(t, address)
	defer conn.Close()
	go func() {
		// The server may close the connection first.
		for _, piece := range pieces {
			_, _ = io.WriteString(conn, piece)
			time.Sleep(100 * time.Microsecond) // Otherwise the pieces would mostly arrive as one.
		}
		_ = conn.CloseWrite()
	}()

	var answers []string
	reader := bufio.NewReader(conn)
	for {
		response, err := http.ReadResponse(reader, nil)
		if err != nil {
			require.NotErrorIs(t, err, os.ErrDeadlineExceeded)
			return answers
		}
		// A refusal has no length, and may end with a reset.
		body, _ := io.ReadAll(response.Body)
		require.NoError(t, response.Body.Close())
		_, hasDate := response.Header["Date"]
		response.Header.Del("Date")
		// net/http sends a long body in chunks.
		response.Header.Del("Content-Length")
		answers = append(answers, fmt.Sprint(response.Status, hasDate, response.Close, response.Header, string(body)))
	}
}

func TestBothFrontsAnswerAlike(t *testing.T) {
	t.Parallel()
	compareFronts(t, 1500, 0)
}

// After so many quick requests, a connection is served in a streak. Each conversation may then end with a wait for the streak's end.
func TestBothFrontsAnswerAlikeOnABusyConnection(t *testing.T) {
	t.Parallel()
	compareFronts(t, 400, 2*requestsOfAStreak)
}

func compareFronts(t *testing.T, conversations, usualRequestsFirst int) {
	withLean := startLeanOn(t, lingering{listen(t)}, newFull(echo))
	port := lingering{listen(t)}
	plain := newFull(echo)
	go func() { _ = plain.Serve(port) }()
	defer plain.Close()

	random := rand.New(rand.NewPCG(1, 2))
	var answers atomic.Int64
	var comparisons errgroup.Group
	comparisons.SetLimit(50)
	for range conversations {
		pieces := append(slices.Repeat([]string{get("/abc")}, usualRequestsFirst), generateConversation(random)...)
		comparisons.Go(func() error {
			want := converse(t, port.Addr().String(), pieces)
			answers.Add(int64(len(want)))
			if got := converse(t, withLean.address, pieces); !slices.Equal(want, got) {
				return fmt.Errorf("to %q, net/http answers %q and the lean front %q", pieces, want, got)
			}
			return nil
		})
	}
	require.NoError(t, comparisons.Wait())
	assert.Greater(t, withLean.servedLean.Load(), answers.Load()/10)
}

// generateConversation gives a few requests, cut up and joined at random.
func generateConversation(random *rand.Rand) []string {
	var pieces []string
	for range 1 + random.IntN(6) {
		request := generateRequest(random)
		switch cut := random.IntN(len(request)); {
		case random.IntN(5) == 0:
			pieces = append(pieces, request[:cut], request[cut:])
		case random.IntN(2) == 0 && len(pieces) > 0:
			pieces[len(pieces)-1] += request
		default:
			pieces = append(pieces, request)
		}
	}
	return pieces
}

func TestAConnectionComesBackFromNetHTTP(t *testing.T) {
	f := startLean(t, newFull(echo))
	answers := converse(t, f.address, []string{get("/1") + get("/full") + get("/back") + get("/2") + get("/3")})
	assert.Len(t, answers, 5)
	assert.EqualValues(t, 3, f.servedLean.Load())
}

func TestSilentAndSlowClientsAreCutOff(t *testing.T) {
	t.Parallel()
	full := newFull(echo)
	full.ReadHeaderTimeout = 200 * time.Millisecond
	full.IdleTimeout = 400 * time.Millisecond
	f := startLean(t, full)
	for _, sent := range []string{"", "GET /abc HTTP/1.1\r\n", get("/abc"), get("/full") + get("/abc")} {
		conn := dial(t, f.address)
		_, err := io.WriteString(conn, sent)
		require.NoError(t, err)
		_, err = io.ReadAll(conn)
		assert.NoError(t, err, sent)
		require.NoError(t, conn.Close())
	}
}

func TestAFirstHeaderGetsNoMoreTimeByStartingLate(t *testing.T) {
	t.Parallel()
	full := newFull(echo)
	full.ReadHeaderTimeout = 3 * time.Second
	conn := dial(t, startLean(t, full).address)
	defer conn.Close()
	connected := time.Now()
	time.Sleep(2 * time.Second)
	_, err := io.WriteString(conn, "G")
	require.NoError(t, err)
	_, err = io.ReadAll(conn)
	require.NoError(t, err)
	assert.Less(t, time.Since(connected), 4900*time.Millisecond)
}

func TestAHeaderThatTheLeanFrontHasReadCountsAgainstThePortsBound(t *testing.T) {
	t.Parallel()
	port := intake.NewListener(listen(t).(*net.TCPListener))
	full := newFull(echo)
	full.ReadHeaderTimeout = time.Hour
	intake.Guard(full)
	server := lean.NewServer(full, port, func(*http.Request) http.Handler { return nil })
	go func() { _ = server.Serve() }()
	defer server.Close()

	// Each of these headers counts as 100 KiB, and the port has 16 MiB for all.
	const clients = 250
	ended := make(chan error, clients)
	for range clients {
		conn := dial(t, port.Addr().String())
		defer conn.Close()
		_, err := io.WriteString(conn, "GET / HTTP/1.1\r\n"+strings.Repeat("a:\r\n", 1000))
		require.NoError(t, err)
		go func() {
			_, err := io.ReadAll(conn)
			ended <- err
		}()
	}
	assert.NotErrorIs(t, <-ended, os.ErrDeadlineExceeded)
}

func TestShutdownClosesIdleConnectionsAndWaitsForAnswers(t *testing.T) {
	started, mayAnswer := make(chan struct{}), make(chan struct{})
	f := startLean(t, newFull(func(w http.ResponseWriter, _ *http.Request) {
		close(started)
		<-mayAnswer
		fmt.Fprint(w, "done")
	}))
	idle, busy := dial(t, f.address), dial(t, f.address)
	defer idle.Close()
	defer busy.Close()
	_, err := io.WriteString(busy, get("/abc"))
	require.NoError(t, err)
	<-started

	brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	require.ErrorIs(t, f.Shutdown(brief), context.DeadlineExceeded)
	_, err = io.ReadAll(idle)
	require.NoError(t, err)

	close(mayAnswer)
	answer, err := io.ReadAll(busy)
	require.NoError(t, err)
	assert.Contains(t, string(answer), "done")
	assert.NoError(t, f.Shutdown(t.Context()))
}
