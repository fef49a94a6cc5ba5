package lean

import (
	"errors"
	"syscall"
	"time"
)

// Go reads a connection before it waits for it. Right after an answer, that read nearly always finds nothing, and it is one of
// the three system calls of a request. A busy connection is served in a streak instead, which waits first and reads then.
//
// The kernel announces new data only once (epoll is edge-triggered), and each read of Go's discards an earlier announcement. So the
// whole streak has to be a single read of a syscall.RawConn.
//
// Closing the connection from elsewhere waits for the request that is being served in it.

const (
	// streakAfter is how many requests within a second make a connection busy.
	streakAfter = 8
	// streakPatience ends a streak that has paused. A client's end of sending goes unnoticed until then, if it came together with
	// a request. It is over a second, because deadlines are only renewed that often.
	streakPatience = 1100 * time.Millisecond
)

func (s *session) isWorthAStreak() bool {
	return s.servedThisSecond >= streakAfter && len(s.conn.unread) == 0
}

// serveStreak serves requests until they pause, or anything unusual happens. The next ordinary read finds out what that was.
func (s *session) serveStreak() sequel {
	socket, isSocket := s.conn.Conn.(syscall.Conn)
	if !isSocket {
		return takesAnother
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return takesAnother
	}

	s.setInStreak(true)
	defer s.setInStreak(false)
	next := takesAnother
	_ = raw.Read(func(descriptor uintptr) (isOver bool) {
		next, isOver = s.serveArrived(descriptor)
		// This is checked after setting a deadline, which may have overwritten the one that Shutdown has set.
		return isOver || s.server.isStopping.Load()
	})
	return next
}

func (s *session) setInStreak(isInStreak bool) {
	s.isInStreak = isInStreak
	s.servedThisSecond = 0
	s.renewReadDeadline(time.Now())
}

// serveArrived reads once, without waiting, and serves all that it has got.
func (s *session) serveArrived(descriptor uintptr) (next sequel, endsStreak bool) {
	count, err := syscall.Read(int(descriptor), s.buffer)
	if errors.Is(err, syscall.EAGAIN) {
		return takesAnother, false
	}
	if count <= 0 {
		return takesAnother, true
	}

	s.conn.unread = s.buffer[:count]
	for len(s.conn.unread) > 0 {
		if s.server.isStopping.Load() || (s.followsPost && s.isAtLineEnd()) {
			return takesAnother, true
		}
		if next := s.serveNext(); next != takesAnother {
			return next, true
		}
	}
	// After a full buffer there may be more data, which the kernel would not announce again.
	return takesAnother, count == len(s.buffer)
}
