package peer

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"github.com/fxamacker/cbor/v2"
)

// A message travels as a frame: its length in four big-endian bytes, and then that much CBOR.
const (
	frameHeaderSize = 4
	// maxFrame is above the largest message, which is a batch of lookups whose links all have the most bytes of targets.
	maxFrame = 64 << 20
)

// Conn is a connection to a node that has proved who it is.
type Conn struct {
	// Conn is the TLS connection.
	net.Conn
	// Remote is the node at the other end, with the address that it advertises.
	Remote Target
	// remoteVersion is the newest cluster version that it can run.
	remoteVersion int

	reader  *bufio.Reader
	raw     net.Conn
	network *Network
}

func (c *Conn) Read(p []byte) (int, error) {
	return c.reader.Read(p)
}

// ReadLine reads up to a line break, and nothing beyond it.
func (c *Conn) ReadLine() ([]byte, error) {
	return c.reader.ReadBytes('\n')
}

// Close drops the connection without TLS's closing message, which could block on a peer that has stopped reading.
func (c *Conn) Close() error {
	c.network.forget(c)
	return c.raw.Close()
}

// onHangUp calls hungUp if the other end closes the connection, which must have nothing to read meanwhile. Stopping that
// leaves a deadline behind, which has to be replaced before the next read.
func (c *Conn) onHangUp(hungUp func()) (stop func()) {
	var watching sync.WaitGroup
	watching.Go(func() {
		if _, err := c.reader.Peek(1); err != nil && !IsTimeout(err) {
			hungUp()
		}
	})
	return func() {
		_ = c.SetReadDeadline(time.Now()) // If this fails, the connection is closed, which ends the read as well.
		watching.Wait()
	}
}

// runOrClose runs an exchange, and closes the connection if that fails or the context ends first.
func (c *Conn) runOrClose(ctx context.Context, exchange func() error) error {
	stopWatching := context.AfterFunc(ctx, func() { _ = c.Close() })
	err := exchange()
	if stoppedInTime := stopWatching(); !stoppedInTime {
		return ctx.Err()
	}
	if err != nil {
		_ = c.Close()
		return err
	}
	return nil
}

func send[T any](c *Conn, message T) error {
	body, err := cbor.Marshal(message)
	if err != nil {
		return err
	}
	frame := make([]byte, 0, frameHeaderSize+len(body))
	frame = binary.BigEndian.AppendUint32(frame, uint32(len(body)))
	frame = append(frame, body...)
	_, err = c.Write(frame)
	return err
}

func receive[T any](c *Conn, message *T) error {
	var header [frameHeaderSize]byte
	if _, err := io.ReadFull(c, header[:]); err != nil {
		return err
	}
	size := binary.BigEndian.Uint32(header[:])
	if size > maxFrame {
		return fmt.Errorf("a message of %d bytes is over the limit of %d", size, maxFrame)
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(c, body); err != nil {
		return err
	}
	return cbor.Unmarshal(body, message)
}

// WithIdleTimeout makes each read and write fail after that long without progress, however long the whole takes.
func WithIdleTimeout(conn net.Conn, timeout time.Duration) net.Conn {
	return idleTimeoutConn{Conn: conn, timeout: timeout}
}

type idleTimeoutConn struct {
	net.Conn
	timeout time.Duration
}

func (c idleTimeoutConn) Read(p []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

func (c idleTimeoutConn) Write(p []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}
