package intake

import (
	"bytes"
	"net"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/skiff/skiff/internal/link"
)

const (
	// maxConnections bounds each port. A connection takes some 25 KiB.
	maxConnections = 8192
	// quietSample is how many connections are compared to find one that has long been quiet.
	quietSample = 64

	// headerBytes bounds what all of a port's headers take beyond usualHeaderBytes each.
	headerBytes      = 16 << 20
	usualHeaderBytes = 8 << 10
	// bytesPerHeaderLine is what a parsed line takes besides its text.
	bytesPerHeaderLine = 100
)

// Listener bounds the connections of an HTTP port, and the memory of their headers. Its server must have been set up
// with Guard.
//
// When it is full, each new connection closes one that has long been quiet. So those who only hold connections open
// keep nobody out.
type Listener struct {
	*net.TCPListener
	limit   int
	headers *pool
	streams *pool
	// activity counts the reads of all connections. It serves as a clock that is cheap to read.
	activity atomic.Int64

	mu   sync.Mutex
	open map[*connection]struct{}
}

// NewListener takes over a port.
func NewListener(port *net.TCPListener) *Listener {
	return &Listener{
		TCPListener: port,
		limit:       maxConnections,
		headers:     newPool(headerBytes, headerBytes),
		streams:     newPool(streamBytes, streamBytes),
		open:        map[*connection]struct{}{},
	}
}

// Accept waits for the next connection.
func (l *Listener) Accept() (net.Conn, error) {
	accepted, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	c := &connection{TCPConn: accepted, listener: l}
	c.noteActivity()

	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.open) >= l.limit {
		quiet := l.findQuiet()
		delete(l.open, quiet)
		// Its reads then fail, and the server cleans up. Closing may have to wait for a request that the lean front is serving.
		go quiet.TCPConn.Close()
	}
	l.open[c] = struct{}{}
	return c, nil
}

// findQuiet looks at a sample, which a map's random order provides, so that it is quick however many there are.
func (l *Listener) findQuiet() *connection {
	var quietest *connection
	seen := 0
	for c := range l.open {
		if quietest == nil || c.lastActive.Load() < quietest.lastActive.Load() {
			quietest = c
		}
		seen++
		if seen == quietSample {
			break
		}
	}
	return quietest
}

// noteState tells a connection of a Listener whether what it reads next is a header.
func noteState(conn net.Conn, state http.ConnState) {
	c, isBounded := boundedConnection(conn)
	if !isBounded {
		return
	}
	c.enter(state)

	// The lean front may have read the start of the header already.
	wrapper, isFromLeanFront := conn.(interface{ Unread() []byte })
	awaitsHeader := state == http.StateNew || state == http.StateIdle
	if isFromLeanFront && awaitsHeader {
		c.countHeader(wrapper.Unread())
	}
}

func boundedConnection(conn net.Conn) (c *connection, isBounded bool) {
	// TLS and the lean front each wrap a connection.
	if wrapper, isWrapped := conn.(interface{ NetConn() net.Conn }); isWrapped {
		conn = wrapper.NetConn()
	}
	c, isBounded = conn.(*connection)
	return c, isBounded
}

type connection struct {
	*net.TCPConn
	listener   *Listener
	lastActive atomic.Int64

	mu           sync.Mutex
	awaitsHeader bool
	// headerSize is the memory that the current request's header takes. Past the usual, longHeader counts it.
	headerSize int64
	longHeader *holding
	// streams holds the memory of the HTTP/2 requests that are under way, while there are any.
	streams     *holding
	streamCount int
}

func (c *connection) noteActivity() {
	c.lastActive.Store(c.listener.activity.Add(1))
}

func (c *connection) Read(buffer []byte) (int, error) {
	count, err := c.TCPConn.Read(buffer)
	if count > 0 {
		c.noteActivity()
		c.countHeader(buffer[:count])
	}
	return count, err
}

// Write keeps a long download from passing for a quiet connection.
func (c *connection) Write(data []byte) (int, error) {
	c.lastActive.Store(c.listener.activity.Load())
	return c.TCPConn.Write(data)
}

func (c *connection) countHeader(data []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.awaitsHeader {
		return
	}
	size := int64(len(data) + bytesPerHeaderLine*bytes.Count(data, []byte("\n")))
	c.headerSize += size
	if c.headerSize <= usualHeaderBytes {
		return
	}
	if c.longHeader == nil {
		c.longHeader = c.listener.headers.open(link.Nobody, c.interrupt)
	}
	c.listener.headers.grow(c.longHeader, size)
}

// interrupt ends the connection without waiting, which Close would do for a read that is under way.
func (c *connection) interrupt() {
	// Either fails only if the connection has ended already.
	_ = c.CloseRead()
	_ = c.CloseWrite()
}

func (c *connection) enter(state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.awaitsHeader = state == http.StateNew || state == http.StateIdle
	if state == http.StateActive {
		return // The header stays in memory until its request has been answered.
	}
	c.headerSize = 0
	if c.longHeader != nil {
		c.listener.headers.release(c.longHeader)
		c.longHeader = nil
	}
}

func (c *connection) Close() error {
	c.listener.mu.Lock()
	delete(c.listener.open, c)
	c.listener.mu.Unlock()
	return c.TCPConn.Close()
}
