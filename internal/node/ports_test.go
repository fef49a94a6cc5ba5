package node

import (
	"net"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/internal/lab/launch"
)

func TestAStartingNodeRefusesClientsUntilItCanAnswerThem(t *testing.T) {
	reserved, err := launch.ReservePorts(1)
	require.NoError(t, err)
	defer reserved.Release()
	addresses, err := launch.FreeAddresses(reserved)
	require.NoError(t, err)
	settings := Settings{Listen: addresses.Web, PlainListen: addresses.Plain, PeerListen: addresses.Peer}
	connect := func(address string) error {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	}

	var p ports
	defer func() { _ = p.close() }()
	require.NoError(t, p.tryOut(settings))
	require.ErrorIs(t, connect(addresses.Peer), syscall.ECONNREFUSED)
	require.NoError(t, p.openForPeers(settings))
	require.NoError(t, connect(addresses.Peer))
	require.ErrorIs(t, connect(addresses.Web), syscall.ECONNREFUSED)
	require.NoError(t, p.openForClients(settings))
	require.NoError(t, connect(addresses.Web))
	require.NoError(t, connect(addresses.Plain))
}
