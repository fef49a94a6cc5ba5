package peer

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/fxamacker/cbor/v2"
)

// maxFrame is above the largest message: a batch of lookups whose links all have the longest URL.
const maxFrame = 16 << 20

// Conn is a connection to a node that has proved who it is.
type Conn struct {
	net.Conn
	// Remote is the node at the other end, with the address that it advertises.
	Remote Target

	reader  *bufio.Reader
	raw     net.Conn
	network *Network
}

func (c *Conn) Read(p []byte) (int, error) { return c.reader.Read(p) }

// Close drops the connection without TLS's farewell, which could block on a peer that has stopped reading.
func (c *Conn) Close() error {
	c.network.forget(c)
	return c.raw.Close()
}

// send writes a frame: a length in 4 bytes, then that much CBOR.
func send[T any](c *Conn, message T) error {
	body, err := cbor.Marshal(message)
	if err != nil {
		return err
	}
	frame := binary.BigEndian.AppendUint32(make([]byte, 0, 4+len(body)), uint32(len(body)))
	_, err = c.Write(append(frame, body...))
	return err
}

func receive[T any](c *Conn) (message T, err error) {
	var header [4]byte
	if _, err := io.ReadFull(c, header[:]); err != nil {
		return message, err
	}
	size := binary.BigEndian.Uint32(header[:])
	if size > maxFrame {
		return message, fmt.Errorf("a message of %d bytes is over the limit of %d", size, maxFrame)
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(c, body); err != nil {
		return message, err
	}
	err = cbor.Unmarshal(body, &message)
	return message, err
}

// WithIdleTimeout makes each read and write fail after that long without progress, however long the whole takes.
func WithIdleTimeout(conn net.Conn, timeout time.Duration) net.Conn { return idleConn{conn, timeout} }

type idleConn struct {
	net.Conn
	timeout time.Duration
}

func (c idleConn) Read(p []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

func (c idleConn) Write(p []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}
