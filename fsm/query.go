package fsm

import (
	"fmt"

	"github.com/fxamacker/cbor/v2"

	"github.com/skiff/skiff/internal/link"
)

// Ask puts aliases that a node can't find to Machine.Query, by way of send, which carries bytes. The answer has the link
// or nil for each, so that nobody has to wait for the asker to catch up.
func Ask(aliases []string, send func([]byte) ([]byte, error)) (links []*link.Link, err error) {
	data, err := cbor.Marshal(aliases)
	if err != nil {
		return nil, err
	}
	if data, err = send(data); err != nil {
		return nil, err
	}
	err = cbor.Unmarshal(data, &links)
	return links, err
}

// Query answers Ask from this node's database.
func (m *Machine) Query(data []byte) ([]byte, error) {
	var aliases []string
	if err := strict.Unmarshal(data, &aliases); err != nil {
		return nil, fmt.Errorf("decode questions: %w", err)
	}
	links := make([]*link.Link, len(aliases))
	for i, alias := range aliases {
		if l, found, err := m.store.Link(alias); err != nil {
			return nil, err
		} else if found {
			m.events.FoundInStorage(alias)
			links[i] = &l
		}
	}
	return cbor.Marshal(links)
}
