package fsm

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"github.com/skiff/skiff/internal/domain"
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/support/lists"
)

// PathRequest is what a visitor asks for.
type PathRequest struct {
	Host string
	// Path lacks its first slash.
	Path string
	Now  link.Time
	// PassOver has pointers that an earlier answer gave, and that turned out not to serve the path.
	PassOver []link.Key
}

// SlotKey gives a key in the slot of all the links that the request may stand for.
func (r PathRequest) SlotKey() link.Key {
	return link.Key(link.StoredAlias(r.Path))
}

// Find looks for the link that serves a request, in this node's database. It gives ErrNotMine if the shard does not own
// the path.
func (m *Machine) Find(request PathRequest) (domain.Match, error) {
	return m.findIn(confirmingLinks{m.store.ForRedirects()}, request)
}

func (m *Machine) findIn(links domain.Links, request PathRequest) (domain.Match, error) {
	if m.IsWithheld() {
		return domain.Match{}, ErrWithheld
	}
	if len(request.PassOver) > 0 {
		links = linksWithout{Links: links, hidden: request.PassOver}
	}
	before := m.Holding()
	match, err := m.Domains().Find(links, request.Host, request.Path, request.Now)
	if err != nil {
		return domain.Match{}, err
	}
	isLookedUp := len(request.Path) <= domain.MaxPathBytes
	if isLookedUp && !m.hasOwnedSince(before, request.SlotKey()) {
		return domain.Match{}, ErrNotMine
	}
	if match.Link != nil {
		m.events.FoundInStorage(string(match.Link.Key()))
	}
	return match, nil
}

// pathsMark begins a question about paths. One about aliases is a CBOR array, which never begins with this byte.
const pathsMark = "P"

func isAboutPaths(question []byte) bool {
	return bytes.HasPrefix(question, []byte(pathsMark))
}

// sentRequest is a PathRequest on its way. Its texts go as bytes, because a visitor may send what is no UTF-8.
type sentRequest struct {
	Host     []byte     `cbor:"1,keyasint,omitempty"`
	Path     []byte     `cbor:"2,keyasint,omitempty"`
	Now      link.Time  `cbor:"3,keyasint"`
	PassOver []link.Key `cbor:"4,keyasint,omitempty"`
}

// sentMatch is a domain.Match on its way.
type sentMatch struct {
	Domain  frozen.Domain `cbor:"1,keyasint,omitzero"`
	Link    *frozen.Link  `cbor:"2,keyasint,omitempty"`
	Rest    []byte        `cbor:"3,keyasint,omitempty"`
	Preview bool          `cbor:"4,keyasint,omitempty"`
	// SameLinkAs, if set, is the position of an earlier match that has this one's link. So a crowd that asks for one large
	// link does not make a huge answer.
	SameLinkAs *int `cbor:"5,keyasint,omitempty"`
	IsPrefix   bool `cbor:"6,keyasint,omitempty"`
}

// AskForPaths is Ask for the web port. It has the leader run Find, so that one trip settles the host and every alias
// that a path may stand for. It needs DomainsVersion.
func AskForPaths(requests []PathRequest, send func([]byte) ([]byte, error)) ([]domain.Match, error) {
	sent := lists.Convert(requests, func(request PathRequest) sentRequest {
		return sentRequest{Host: []byte(request.Host), Path: []byte(request.Path), Now: request.Now, PassOver: request.PassOver}
	})
	question, err := cbor.Marshal(sent)
	if err != nil {
		return nil, fmt.Errorf("encode question: %w", err)
	}
	answer, err := send(append([]byte(pathsMark), question...))
	if err != nil {
		return nil, err
	}
	answer, notMine := splitNotMine(answer)
	var received []sentMatch
	if err := cbor.Unmarshal(answer, &received); err != nil {
		return nil, fmt.Errorf("decode answer: %w", err)
	}

	matches := lists.Convert(received, sentMatch.toMatch)
	for i, match := range received {
		if match.SameLinkAs != nil {
			matches[i].Link = matches[*match.SameLinkAs].Link
		}
	}
	return matches, notMine
}

func (s sentMatch) toMatch() domain.Match {
	match := domain.Match{Domain: new(s.Domain.ToDomain()), Rest: string(s.Rest), Preview: s.Preview, IsPrefix: s.IsPrefix}
	if s.Link != nil {
		match.Link = new(s.Link.ToLink())
	}
	return match
}

func (m *Machine) answerAboutPaths(question []byte) ([]byte, error) {
	var requests []sentRequest
	if err := strictDecoding.Unmarshal(question[len(pathsMark):], &requests); err != nil {
		return nil, fmt.Errorf("decode questions: %w", err)
	}
	matches := make([]sentMatch, len(requests))
	links := rememberingLinks{Links: confirmingLinks{m.store.ForRedirects()}, found: map[link.Key]link.Link{}}
	sentAt := map[link.Key]int{}
	var notMine []int
	for i, request := range requests {
		asked := PathRequest{Host: string(request.Host), Path: string(request.Path), Now: request.Now, PassOver: request.PassOver}
		match, err := m.findIn(links, asked)
		if errors.Is(err, ErrNotMine) {
			notMine = append(notMine, i)
			continue
		}
		if err != nil {
			return nil, err
		}
		matches[i] = sentMatch{
			Domain:   frozen.FromDomain(*match.Domain),
			Rest:     []byte(match.Rest),
			Preview:  match.Preview,
			IsPrefix: match.IsPrefix,
		}
		if match.Link == nil {
			continue
		}
		if earlier, isSent := sentAt[match.Link.Key()]; isSent {
			matches[i].SameLinkAs = &earlier
			continue
		}
		sentAt[match.Link.Key()] = i
		matches[i].Link = new(frozen.FromLink(*match.Link))
	}
	return encodeAnswer(matches, notMine)
}

// rememberingLinks reads each link once, for all the requests of one question.
type rememberingLinks struct {
	domain.Links
	found map[link.Key]link.Link
}

func (r rememberingLinks) Link(key link.Key) (link.Link, bool, error) {
	if l, isKnown := r.found[key]; isKnown {
		return l, true, nil
	}
	l, found, err := r.Links.Link(key)
	if found {
		r.found[key] = l
	}
	return l, found, err
}

// linksWithout hides some links.
type linksWithout struct {
	domain.Links
	hidden []link.Key
}

func (w linksWithout) Link(key link.Key) (link.Link, bool, error) {
	l, found, err := w.Links.Link(key)
	return l, found && !slices.Contains(w.hidden, l.Key()), err
}

func (w linksWithout) LooseLink(looseKey link.Key) (link.Link, bool, error) {
	l, found, err := w.Links.LooseLink(looseKey)
	return l, found && !slices.Contains(w.hidden, l.Key()), err
}
