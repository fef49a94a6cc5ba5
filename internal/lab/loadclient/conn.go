package loadclient

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"syscall"
	"time"

	"github.com/skiff/skiff/internal/link"
)

// maxBodyBytes is more than any right answer has.
const maxBodyBytes = 2 * link.MaxURLBytes

// conn is one thread's connection to one server. It does without http.Transport, whose two goroutines for each
// connection would cost the client more than the request costs the server.
type conn struct {
	server  *server
	timeout time.Duration

	// socket is nil until it is needed, and after a failure.
	socket net.Conn
	raw    syscall.RawConn
	reader *bufio.Reader
	// stopAutoClose cancels the closing of the socket that would follow when the server goes down.
	stopAutoClose func() bool

	// These buffers serve all requests, so a body is valid only until the next request.
	request []byte
	body    bytes.Buffer
}

// get asks for a path, which is given without its leading slash.
func (c *conn) get(path string) (status int, body []byte, err error) {
	c.request = c.request[:0]
	c.addToRequest("GET /", path, " HTTP/1.1\r\n")
	c.addToRequest("Host: ", c.server.address, "\r\n\r\n")
	return c.send()
}

// post asks for an alias for the URL.
func (c *conn) post(url string) (status int, body []byte, err error) {
	c.request = c.request[:0]
	c.addToRequest("POST / HTTP/1.1\r\n")
	c.addToRequest("Host: ", c.server.address, "\r\n")
	c.addToRequest("Content-Length: ")
	c.request = strconv.AppendInt(c.request, int64(len(url)), 10)
	c.addToRequest("\r\n\r\n", url)
	return c.send()
}

func (c *conn) addToRequest(parts ...string) {
	for _, part := range parts {
		c.request = append(c.request, part...)
	}
}

// send sends c.request. If a kept connection turns out to be closed it tries once more, as any HTTP client would. Both
// kinds of request are safe to repeat.
func (c *conn) send() (status int, body []byte, err error) {
	deadline := time.Now().Add(c.timeout)
	wasKept := c.socket != nil
	status, err = c.attempt(deadline)
	if err != nil && wasKept && !errors.Is(err, os.ErrDeadlineExceeded) {
		status, err = c.attempt(deadline)
	}
	return status, c.body.Bytes(), err
}

// attempt sends c.request once, on a new connection if none is open, and reads the answer into c.body.
func (c *conn) attempt(deadline time.Time) (status int, err error) {
	if c.socket == nil {
		if err := c.dial(deadline); err != nil {
			return 0, err
		}
	}
	isReusable := false
	defer func() {
		if !isReusable {
			c.close()
		}
	}()

	if err := c.socket.SetDeadline(deadline); err != nil {
		return 0, err
	}
	if err := c.writeAndAwaitAnswer(); err != nil {
		return 0, err
	}
	status, isReusable, err = c.readAnswer()
	return status, err
}

// writeAndAwaitAnswer spares the read that would find nothing right after the write, which is one of three system calls.
func (c *conn) writeAndAwaitAnswer() error {
	var writeErr error
	hasWritten := false
	// This function is called at once, and again when there is something to read.
	waitErr := c.raw.Read(func(uintptr) (isDone bool) {
		if hasWritten {
			return true
		}
		hasWritten = true
		_, writeErr = c.socket.Write(c.request)
		return writeErr != nil || c.reader.Buffered() > 0
	})
	return errors.Join(writeErr, waitErr)
}

// readAnswer reads the body into c.body.
func (c *conn) readAnswer() (status int, isReusable bool, err error) {
	if _, err := c.reader.Peek(1); err != nil {
		return 0, false, err
	}
	c.body.Reset()
	arrived, _ := c.reader.Peek(c.reader.Buffered()) // What is buffered can always be read.
	if status, body, isUsual := parseUsualAnswer(arrived); isUsual {
		c.body.Write(body)
		_, err := c.reader.Discard(len(arrived))
		return status, true, err
	}

	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return 0, false, err
	}
	defer response.Body.Close()
	if _, err := c.body.ReadFrom(io.LimitReader(response.Body, maxBodyBytes)); err != nil {
		return 0, false, err
	}
	return response.StatusCode, !response.Close, nil
}

// dial opens a socket that closes by itself when the server goes down, which breaks off a request that waits there.
func (c *conn) dial(deadline time.Time) error {
	whileUp := *c.server.whileUp.Load()
	dialer := net.Dialer{Deadline: deadline}
	socket, err := dialer.DialContext(whileUp, "tcp", c.server.address)
	if err != nil {
		return err
	}
	c.raw, err = socket.(*net.TCPConn).SyscallConn()
	if err != nil {
		return errors.Join(err, socket.Close())
	}
	c.socket = socket
	c.reader = bufio.NewReader(socket)
	c.stopAutoClose = context.AfterFunc(whileUp, func() { _ = socket.Close() })
	return nil
}

func (c *conn) close() {
	if c.socket == nil {
		return
	}
	c.stopAutoClose()
	_ = c.socket.Close()
	c.socket = nil
}
