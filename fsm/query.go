package fsm

import (
	"errors"
	"fmt"

	"github.com/fxamacker/cbor/v2"

	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/directory"
)

// Ask confirms misses: it has the leader look for aliases that this node can't find. Send carries the question to
// Machine.Query on the leader, and brings the answer back.
//
// The answer has the link itself, or nil, for each alias. So the asker can serve it without first catching up.
func Ask(aliases []string, send func([]byte) ([]byte, error)) ([]*link.Link, error) {
	question, err := cbor.Marshal(aliases)
	if err != nil {
		return nil, fmt.Errorf("encode question: %w", err)
	}
	answer, err := send(question)
	if err != nil {
		return nil, err
	}
	answer, notMine := splitNotMine(answer)
	var found []*frozen.Link
	if err := cbor.Unmarshal(answer, &found); err != nil {
		return nil, fmt.Errorf("decode answer: %w", err)
	}

	links := make([]*link.Link, len(found))
	for i, l := range found {
		if l != nil {
			links[i] = new(l.ToLink())
		}
	}
	return links, notMine
}

// Query answers Ask and AskForPaths from this node's database.
func (m *Machine) Query(question []byte) ([]byte, error) {
	if isAboutPaths(question) {
		return m.answerAboutPaths(question)
	}
	return m.answerAboutAliases(question)
}

// Link finds a link in this node's database, for a redirect. It gives ErrNotMine if the shard does not own it.
func (m *Machine) Link(key link.Key) (link.Link, bool, error) {
	return m.linkIn(m.store.ForRedirects().Link, key)
}

func (m *Machine) linkIn(find func(link.Key) (link.Link, bool, error), key link.Key) (link.Link, bool, error) {
	if m.IsWithheld() {
		return link.Link{}, false, ErrWithheld
	}
	before := m.Holding()
	l, found, err := find(key)
	if !m.hasOwnedSince(before, key) {
		return link.Link{}, false, ErrNotMine
	}
	return l, found, err
}

// hasOwnedSince reports whether a link's slot was this shard's both before a read, and now. Before a shard owns a slot,
// its rows may be old, and afterwards they are being deleted.
func (m *Machine) hasOwnedSince(before *directory.Holding, key link.Key) bool {
	after := m.Holding()
	return before.Owns(key) && (after == before || after.Owns(key))
}

func (m *Machine) answerAboutAliases(question []byte) ([]byte, error) {
	var aliases []string
	if err := strictDecoding.Unmarshal(question, &aliases); err != nil {
		return nil, fmt.Errorf("decode questions: %w", err)
	}
	links := make([]*frozen.Link, len(aliases))
	var notMine []int
	stored := confirmingLinks{m.store.ForRedirects()}
	for i, alias := range aliases {
		l, found, err := m.linkIn(stored.Link, link.Key(alias))
		if errors.Is(err, ErrNotMine) {
			notMine = append(notMine, i)
			continue
		}
		if err != nil {
			return nil, err
		}
		if found {
			m.events.FoundInStorage(alias)
			links[i] = new(frozen.FromLink(l))
		}
	}
	return encodeAnswer(links, notMine)
}
