package lean

import (
	"net/http"
	"runtime/debug"
	"time"
)

// bufferBytes bounds a request that the lean front takes, with its body.
const bufferBytes = 4096

// session serves one connection, until that closes or goes to net/http.
type session struct {
	server *Server
	conn   *connection
	buffer []byte
	parser parser
	answer answer

	// The deadlines and the date are renewed once a second, which spares most requests that work.
	second int64
	date   []byte
	// followsPost means that the last request was a POST.
	followsPost bool
	// servedThisSecond counts the answers since the date was renewed.
	servedThisSecond int
	isInStreak       bool
}

// routed is a request with its handler.
type routed struct {
	handler http.Handler
	request *http.Request
}

func newSession(server *Server, conn *connection) *session {
	return &session{
		server: server,
		conn:   conn,
		buffer: make([]byte, bufferBytes),
		parser: newParser(conn.RemoteAddr().String()),
		answer: answer{header: http.Header{}},
	}
}

// run serves the connection until it ends or goes to net/http. The first request is one that net/http has parsed, or nil.
func (s *session) run(first *routed) {
	needsFull := false
	defer func() {
		if failure := recover(); failure != nil {
			s.server.full.ErrorLog.Printf("http: panic serving a request: %v\n%s", failure, debug.Stack())
		}
		// The server must forget the connection first, as net/http may give it back at once.
		s.server.release(s.conn)
		if needsFull {
			s.server.handOver.pass(s.conn)
			return
		}
		_ = s.conn.Close()
	}()

	if first == nil {
		needsFull = s.serveNewConnection()
	} else if s.serve(*first) {
		needsFull = s.serveAll()
	}
}

func (s *session) serveNewConnection() (needsFull bool) {
	accepted := time.Now()
	// Only a closed connection refuses a deadline, and then the next read fails too.
	_ = s.conn.SetReadDeadline(accepted.Add(s.server.full.ReadHeaderTimeout))
	needsFull = s.serveAll()
	// The date is first set by an answer.
	hasAnswered := s.date != nil
	if !hasAnswered {
		s.conn.headStart.Store(int64(time.Since(accepted)))
	}
	return needsFull
}

// sequel says what becomes of a connection after a request.
type sequel int

const (
	takesAnother sequel = iota
	goesToFull
	ends
)

// serveAll reports true if it has met a request that is for net/http, and false if the connection has to be closed.
func (s *session) serveAll() (needsFull bool) {
	next := takesAnother
	for next == takesAnother && s.awaitRequest() {
		next = s.serveNext()
		if next == takesAnother && s.isWorthAStreak() {
			next = s.serveStreak()
		}
	}
	return next == goesToFull
}

// serveNext takes the request at the start of what is unread.
func (s *session) serveNext() sequel {
	request, size := s.parser.parse(s.conn.unread)
	if request == nil {
		return goesToFull
	}
	handler := s.server.route(request)
	if handler == nil {
		return goesToFull
	}

	s.conn.unread = s.conn.unread[size:]
	if !s.serve(routed{handler: handler, request: request}) {
		return ends
	}
	return takesAnother
}

// awaitRequest waits until something is unread. It reports false if nothing more will be.
func (s *session) awaitRequest() bool {
	// This is checked after setting a deadline, which may have overwritten the one that Shutdown has set.
	if s.server.isStopping.Load() {
		return false
	}
	if s.followsPost {
		return s.skipLineEnds()
	}
	return s.fill()
}

func (s *session) fill() bool {
	if len(s.conn.unread) > 0 {
		return true
	}
	count, _ := s.conn.Conn.Read(s.buffer) // If an error comes with data, the next read gives it again.
	s.conn.unread = s.buffer[:count]
	return count > 0
}

// skipLineEnds is for old clients, which send a line break after a body. net/http allows for four such bytes.
func (s *session) skipLineEnds() bool {
	const mostBytes = 4
	for range mostBytes {
		if !s.fill() {
			return false
		}
		if !s.isAtLineEnd() {
			return true
		}
		s.conn.unread = s.conn.unread[1:]
	}
	return s.fill()
}

func (s *session) isAtLineEnd() bool {
	next := s.conn.unread[0]
	return next == '\r' || next == '\n'
}

// serve answers one request, and reports whether the connection can take another.
func (s *session) serve(next routed) bool {
	s.answer.reset()
	next.handler.ServeHTTP(&s.answer, next.request)
	s.followsPost = next.request.Method == http.MethodPost

	s.followClock()
	s.servedThisSecond++
	if _, err := s.conn.Write(s.answer.finish(s.date)); err != nil {
		return false
	}
	return !s.answer.closes
}

// followClock renews the date and the deadlines, if a new second has begun.
func (s *session) followClock() {
	now := time.Now()
	if now.Unix() == s.second {
		return
	}
	s.second = now.Unix()
	s.servedThisSecond = 0
	s.date = now.UTC().AppendFormat(s.date[:0], http.TimeFormat)

	// Only a closed connection refuses a deadline, and then the write fails too.
	_ = s.conn.SetWriteDeadline(now.Add(s.server.full.WriteTimeout))
	s.renewReadDeadline(now)
}

func (s *session) renewReadDeadline(now time.Time) {
	patience := s.server.full.IdleTimeout
	if s.isInStreak {
		patience = min(patience, streakPatience)
	}
	_ = s.conn.SetReadDeadline(now.Add(patience)) // Only a closed connection refuses, and then the next read fails too.
}
