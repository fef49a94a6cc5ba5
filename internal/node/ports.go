package node

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// ports are the node's listeners. Those that are off are nil.
type ports struct {
	web, plain, peer, metrics, http net.Listener
}

// wantedPort is one of the ports, with the flag that gives its address.
type wantedPort struct {
	listener *net.Listener
	flag     string
	address  string
	optional bool
}

func (p *ports) wantedBy(s Settings) []wantedPort {
	all := []wantedPort{
		{listener: &p.web, flag: "--listen", address: s.Listen},
		{listener: &p.plain, flag: "--plain-listen", address: s.PlainListen, optional: true},
		{listener: &p.peer, flag: "--peer-listen", address: s.PeerListen},
		{listener: &p.metrics, flag: "--metrics-listen", address: s.MetricsListen, optional: true},
		{listener: &p.http, flag: "--http-listen", address: s.HTTPListen, optional: true},
	}
	return slices.DeleteFunc(all, func(port wantedPort) bool { return port.optional && isOff(port.address) })
}

func (w wantedPort) open() error {
	listener, err := listenOn(w.address)
	if err != nil {
		return fmt.Errorf("%s %s: %w", w.flag, w.address, err)
	}
	*w.listener = listener
	return nil
}

// isFixed is false for port 0. The system picks another number for that each time.
func (w wantedPort) isFixed() bool {
	return !strings.HasSuffix(w.address, ":0")
}

// tryOut checks that the ports are free, and learns their addresses. It leaves them closed until open, because reading the data
// folder may take a second. A client that connected meanwhile would wait for that, where one that is refused tries another node.
func (p *ports) tryOut(s Settings) error {
	for _, port := range p.wantedBy(s) {
		if err := port.open(); err != nil {
			return err
		}
	}
	for _, port := range p.wantedBy(s) {
		if !port.isFixed() {
			continue
		}
		if err := (*port.listener).Close(); err != nil {
			return err
		}
	}
	return nil
}

// open listens on those of the ports that tryOut has closed, and that are wanted now.
func (p *ports) open(s Settings, isWanted func(wantedPort) bool) error {
	for _, port := range p.wantedBy(s) {
		if !port.isFixed() || !isWanted(port) {
			continue
		}
		if err := port.open(); err != nil {
			return err
		}
	}
	return nil
}

func (p *ports) openForPeers(s Settings) error {
	return p.open(s, func(port wantedPort) bool { return port.listener == &p.peer })
}

func (p *ports) openForClients(s Settings) error {
	return p.open(s, func(port wantedPort) bool { return port.listener != &p.peer })
}

func isOff(address string) bool {
	return address == Off || address == ""
}

func listenOn(address string) (net.Listener, error) {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return nil, errors.New("write it as HOST:PORT, such as 127.0.0.1:8080")
	}
	var config net.ListenConfig
	listener, err := config.Listen(context.Background(), "tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, errors.New("the port is already in use: stop what listens there, or choose another")
	}
	if errors.Is(err, syscall.EACCES) {
		return nil, errors.New("a port below 1024 needs root, or the capability CAP_NET_BIND_SERVICE")
	}
	return listener, err
}

// close never fails. Whoever served a listener has usually closed it already.
func (p *ports) close() error {
	for _, listener := range []net.Listener{p.web, p.plain, p.peer, p.metrics, p.http} {
		if listener != nil {
			_ = listener.Close()
		}
	}
	return nil
}

func tcpAddress(listener net.Listener) *net.TCPAddr {
	return listener.Addr().(*net.TCPAddr)
}

// localAddress is where a client on this machine reaches the listener.
func localAddress(listener net.Listener) string {
	if listener == nil {
		return Off
	}
	address := tcpAddress(listener)
	if address.IP.IsUnspecified() {
		return net.JoinHostPort("127.0.0.1", strconv.Itoa(address.Port))
	}
	return address.String()
}
