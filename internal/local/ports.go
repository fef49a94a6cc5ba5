package local

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
)

// Blocks lie below the ports that systems hand out for outgoing connections, which could take a stopped node's.
const (
	firstBlock = 10000
	blockCount = 220
	blockSize  = 100
)

// Ports is a block of loopback ports that no other user of this package will take until it is released.
type Ports struct {
	claim net.Listener // on the block's first port
	last  int
}

// ReservePorts finds a free block.
func ReservePorts() (*Ports, error) {
	for _, block := range rand.Perm(blockCount) {
		first := firstBlock + block*blockSize
		if claim, err := listen(first); err == nil {
			return &Ports{claim: claim, last: first}, nil
		}
	}
	return nil, errors.New("no block of loopback ports is free")
}

// Next gives an address that nothing listens on.
func (p *Ports) Next() (string, error) {
	for (p.last+1)%blockSize != 0 {
		p.last++
		if trial, err := listen(p.last); err == nil {
			return trial.Addr().String(), trial.Close()
		}
	}
	return "", errors.New("the block of loopback ports is used up")
}

// Release frees the block.
func (p *Ports) Release() { _ = p.claim.Close() }

func listen(port int) (net.Listener, error) {
	return (&net.ListenConfig{}).Listen(context.Background(), "tcp", fmt.Sprintf("127.0.0.1:%d", port))
}
