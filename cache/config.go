package cache

import (
	"errors"
	"log/slog"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/node/eventlog"
	"github.com/skiff/skiff/internal/peer"
)

// Mode says what a node caches. It serves as a flag value.
type Mode string

// The modes.
const (
	// Partitioned caches the node's own aliases, and asks their owners for the rest.
	Partitioned Mode = "partitioned"
	// Local caches whatever the node is asked for.
	Local Mode = "local"
	// Off caches nothing.
	Off Mode = "off"
)

// Set reads a mode's name.
func (m *Mode) Set(text string) error {
	*m = Mode(strings.ToLower(text))
	if *m != Partitioned && *m != Local && *m != Off {
		return errors.New("write partitioned, local or off")
	}
	return nil
}

func (m Mode) String() string { return string(m) }

// Type names the value in a command's help.
func (Mode) Type() string { return "mode" }

// Replica is this node's database.
type Replica interface {
	Link(alias string) (link.Link, bool, error)
	// AppliedIndex moves on only after the cache has been told what changed up to there.
	AppliedIndex() uint64
}

// Cluster is the node that the cache runs on.
type Cluster interface {
	Network() *peer.Network
	// Peers gives this node's id and the other members.
	Peers() (peer.ID, []peer.Target)
	// Ready returns an error while this node should answer no lookups, as when it is catching up.
	Ready() error
}

// Config is what a Cache works with.
type Config struct {
	Mode Mode
	// Bytes bounds the memory of the cached links.
	Bytes int64
	// ForwardTimeout is how long a lookup waits for its owner, before it reads this node's database.
	ForwardTimeout time.Duration
	// SlowRead is how long a read of this node's database must take for a forward to pay. While few reads take that long, a
	// busy node forwards only some lookups. With zero it forwards all.
	SlowRead time.Duration

	Replica Replica
	Cluster Cluster
	Now     func() time.Time
	Events  *eventlog.Log
	Metrics prometheus.Registerer
	Logger  *slog.Logger
}
