package peer

import (
	"crypto/rand"
	"strings"
)

// ID identifies one data folder: the node's name and a random part. A wiped node has forgotten its votes and
// acknowledgements, so it must not pass for the member that it was.
type ID string

// NewID makes the id of an empty data folder.
func NewID(name string) ID { return ID(name + "#" + rand.Text()[:12]) }

// Name is the part that operators choose and see.
func (id ID) Name() string {
	name, _, _ := strings.Cut(string(id), "#")
	return name
}

// Target is a node to call. Without an ID, it is whichever node listens at the address.
type Target struct {
	ID      ID     `cbor:"1,keyasint,omitempty"`
	Address string `cbor:"2,keyasint,omitempty"`
}
