package membership

import (
	"slices"

	"github.com/skiff/skiff/cluster/internal/instance"
)

// Recorder keeps the addresses of the other members in the data folder's members file.
type Recorder struct {
	Node *instance.Instance
	// noted is nil until the note has been written.
	noted []string
}

// Step must be called at each tick, from one goroutine.
func (n *Recorder) Step() {
	if _, isMember := n.Node.Members().WithID(n.Node.Self.ID); !isMember || n.Node.Muted() {
		return
	}
	addresses := []string{}
	for _, member := range n.Node.Others() {
		addresses = append(addresses, member.Address)
	}
	if n.noted != nil && slices.Equal(addresses, n.noted) {
		return
	}
	if err := n.Node.Store.RecordOthers(addresses); err != nil {
		n.Node.Logger.Debug("could not note the members in the data folder", "error", err)
		return
	}
	n.noted = addresses
}
