package store

import (
	"errors"
	"sync"
)

// readerPool opens connections as they are needed, up to a limit. It keeps them, so that prepared statements and cached pages last.
type readerPool struct {
	path string
	// inUse has an element for each connection that has been taken.
	inUse chan struct{}

	mu sync.Mutex
	// idle is used from its end, because the connection that was used last has the most useful pages.
	idle     []*connection
	isClosed bool
}

func newReaderPool(path string, size int) *readerPool {
	return &readerPool{path: path, inUse: make(chan struct{}, size)}
}

func (p *readerPool) eachRow(visit func(row) error, query string, args ...any) error {
	p.inUse <- struct{}{}
	defer func() { <-p.inUse }()
	conn, err := p.popOrOpen()
	if err != nil {
		return err
	}
	defer p.giveBack(conn)
	return conn.eachRow(visit, query, args...)
}

func (p *readerPool) popOrOpen() (*connection, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.isClosed {
		return nil, errClosed
	}
	if len(p.idle) == 0 {
		return openConnection(p.path, readerPragmas)
	}
	last := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return last, nil
}

func (p *readerPool) giveBack(conn *connection) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, conn)
}

// close must not be called while a connection is in use.
func (p *readerPool) close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	var failures error
	for _, conn := range p.idle {
		failures = errors.Join(failures, conn.close())
	}
	p.idle = nil
	p.isClosed = true
	return failures
}
