package bench

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/skiff/skiff/internal/link"
)

// serverAddress turns what a workload or a flag says into HOST:PORT.
func serverAddress(server string) (string, error) {
	text := strings.TrimSpace(server)
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Scheme != "http" || u.Hostname() == "" || strings.Trim(u.Path, "/") != "":
		return "", fmt.Errorf("%q is no address of a plain port: write HOST:PORT or http://HOST:PORT/", server)
	case u.Port() == "":
		return net.JoinHostPort(u.Hostname(), "80"), nil
	}
	return u.Host, nil
}

// conn is one thread's connection to one server. It does without http.Transport, whose two goroutines for each
// connection would cost the client more than the request costs the server.
type conn struct {
	address string
	timeout time.Duration

	socket  net.Conn // nil until needed, and after a failure
	reader  *bufio.Reader
	request []byte
	body    bytes.Buffer
}

func (c *conn) get(ctx context.Context, alias string) (status int, body []byte, err error) {
	c.request = append(append(c.request[:0], "GET /"...), alias...)
	c.request = append(append(append(c.request, " HTTP/1.1\r\nHost: "...), c.address...), "\r\n\r\n"...)
	return c.send(ctx)
}

func (c *conn) post(ctx context.Context, text string) (status int, body []byte, err error) {
	c.request = append(append(c.request[:0], "POST / HTTP/1.1\r\nHost: "...), c.address...)
	c.request = strconv.AppendInt(append(c.request, "\r\nContent-Length: "...), int64(len(text)), 10)
	c.request = append(append(c.request, "\r\n\r\n"...), text...)
	return c.send(ctx)
}

// send tries again if a kept connection turns out to be closed, as any HTTP client would. Both requests may be repeated.
func (c *conn) send(ctx context.Context) (status int, body []byte, err error) {
	deadline, kept := time.Now().Add(c.timeout), c.socket != nil
	status, err = c.exchange(ctx, deadline)
	if err != nil && kept && !errors.Is(err, os.ErrDeadlineExceeded) {
		status, err = c.exchange(ctx, deadline)
	}
	return status, c.body.Bytes(), err
}

func (c *conn) exchange(ctx context.Context, deadline time.Time) (status int, err error) {
	if c.socket == nil {
		if c.socket, err = (&net.Dialer{Deadline: deadline}).DialContext(context.WithoutCancel(ctx), "tcp", c.address); err != nil {
			return 0, err
		}
		c.reader = bufio.NewReader(c.socket)
	}
	keep := false
	defer func() {
		if !keep {
			c.close()
		}
	}()

	if err := c.socket.SetDeadline(deadline); err != nil {
		return 0, err
	}
	if _, err := c.socket.Write(c.request); err != nil {
		return 0, err
	}
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	c.body.Reset()
	_, err = c.body.ReadFrom(io.LimitReader(response.Body, 2*link.MaxURLBytes))
	keep = err == nil && !response.Close
	return response.StatusCode, err
}

func (c *conn) close() {
	if c.socket != nil {
		_ = c.socket.Close()
		c.socket = nil
	}
}
