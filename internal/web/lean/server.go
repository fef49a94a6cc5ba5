// Package lean serves the commonest requests of a port without net/http's server, which costs more than a redirect does.
//
// It only takes a request that has arrived whole, in the plainest form of HTTP/1.1. At any other, it hands the connection
// to net/http, with that request unread. So it never refuses a request, and never has to settle a doubt about where one ends.
// It takes the connection back at the next GET that it could have served, because a balancer mixes both kinds.
//
// Both fronts call the same handlers.
package lean

import (
	"context"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
)

// Router gives the handler for a request that the lean front may serve, and nil for any other.
//
// That handler's answer is held in memory until it returns, and has a status that allows a body. It must neither keep
// the request nor change its header, as both are used again. The request's context does not end when the client leaves.
type Router func(*http.Request) http.Handler

// Server is an http.Server with a lean front.
type Server struct {
	full     *http.Server
	route    Router
	handOver *handOver

	isStopping atomic.Bool
	mu         sync.Mutex
	// held has the connections that the lean front is serving, and serving counts them.
	held    map[*connection]struct{}
	serving sync.WaitGroup
}

// NewServer puts a lean front before a server for a port without TLS. That server must have its handler, its log and all its
// timeouts, and is from then on only used through the result.
func NewServer(full *http.Server, port net.Listener, route Router) *Server {
	s := &Server{full: full, route: route, held: map[*connection]struct{}{}}
	s.handOver = newHandOver(port, s.admit)
	full.Handler = s.takingBack(full.Handler)
	return s
}

// Serve returns once the server is shut down or closed.
func (s *Server) Serve() error {
	go s.handOver.acceptAll()
	return s.full.Serve(s.handOver)
}

// admit starts to serve a new connection.
func (s *Server) admit(accepted net.Conn) {
	c := &connection{Conn: accepted}
	if !s.hold(c) {
		_ = c.Close()
		return
	}
	go newSession(s, c).run(nil)
}

// hold notes that the lean front serves a connection. It reports false if the server is stopping.
func (s *Server) hold(c *connection) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isStopping.Load() {
		return false
	}
	s.held[c] = struct{}{}
	s.serving.Add(1)
	return true
}

func (s *Server) release(c *connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.held, c)
	s.serving.Done()
}

// Shutdown closes the port and the idle connections, and waits for the requests that are under way.
func (s *Server) Shutdown(ctx context.Context) error {
	s.stop((*connection).endReading)
	if err := s.full.Shutdown(ctx); err != nil {
		return err
	}

	ended := make(chan struct{})
	go func() {
		s.serving.Wait()
		close(ended)
	}()
	select {
	case <-ended:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Close ends all connections at once.
func (s *Server) Close() error {
	// Closing a connection may wait for its request. See serveStreak.
	s.stop(func(c *connection) { go c.Close() })
	return s.full.Close()
}

func (s *Server) stop(end func(*connection)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.isStopping.Store(true)
	for c := range s.held {
		end(c)
	}
}
