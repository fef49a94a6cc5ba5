package domain

import (
	"strings"

	"github.com/skiff/skiff/internal/link"
)

// MaxPathBytes is the longest path that is looked up.
const MaxPathBytes = 8 << 10

// previewMark after an alias asks where the link leads.
const previewMark = "+"

// Links is a replica's links. Both methods also find a link that is not live.
type Links interface {
	Link(key link.Key) (link.Link, bool, error)
	// LooseLink finds the link that was made on a loose domain, and has this link.LooseKey.
	LooseLink(looseKey link.Key) (link.Link, bool, error)
}

// Match is what a visitor's request has found.
type Match struct {
	// Domain is the one that was asked. With FallBack, the link may be the default domain's.
	Domain *Domain
	// Link is nil if there is none. It may not be live.
	Link *link.Link
	// Rest is what the path has after the link's alias and a slash.
	Rest string
	// Preview means that the visitor only wants to know where the link leads.
	Preview bool
	// IsPrefix means that the alias is only the start of the path, so the link must forward the rest. That is still to be
	// checked if Link is a pointer.
	IsPrefix bool
}

// LeadsSomewhere reports whether there is a link, and its visitor gets a redirect and not a 404.
func (m Match) LeadsSomewhere(now link.Time) bool {
	if m.Link == nil {
		return false
	}
	return m.Link.LiveAt(now) || m.Link.Routing().Fallback != "" || m.Domain.ExpiredRedirect != ""
}

// Find looks for the link that serves a path, which is given without its first slash. It tries these, in order:
//
//  1. the path as an alias
//  2. the path without a final +, for a preview
//  3. the path without the punctuation that stuck to it in a sentence
//  4. each start of the path that ends at a slash, the longest first, for a link that forwards the rest
//
// Each is tried in its exact spelling, and then in any other if the domain is loose. If the domain has none of them and
// falls back, the same is done on the default domain.
func (s *Set) Find(links Links, hostAndPort, path string, now link.Time) (Match, error) {
	asked := s.Serving(hostAndPort)
	if len(path) > MaxPathBytes {
		return Match{Domain: asked}, nil
	}
	search := search{links: links, asked: asked, now: now}
	match, err := search.in(asked, path)
	if err != nil {
		return Match{}, err
	}
	// A link that has ended still keeps the default domain's from showing through.
	if match.Link == nil && asked.FallBack {
		return search.in(s.Default(), path)
	}
	return match, nil
}

// candidate is one way to read a path.
type candidate struct {
	alias   string
	preview bool
	// isPrefix means that the alias is only the start of the path.
	isPrefix bool
	rest     string
}

func candidatesFor(path string) []candidate {
	candidates := []candidate{{alias: path}}
	if alias, marked := strings.CutSuffix(path, previewMark); marked {
		candidates = append(candidates, candidate{alias: alias, preview: true})
	}
	if trimmed := link.TrimPunctuation(path); trimmed != path {
		// A link that forwards the path gets all that follows its slash, even if that is only punctuation.
		rest, followsSlash := strings.CutPrefix(path[len(trimmed):], "/")
		if !followsSlash || !link.CanForward(rest) {
			rest = ""
		}
		candidates = append(candidates, candidate{alias: trimmed, rest: rest})
	}

	// No alias has more parts than the limit, so the last piece always belongs to the rest.
	pieces := strings.SplitN(path, "/", link.MaxAliasParts+1)
	for count := len(pieces) - 1; count > 0; count-- {
		rest := strings.Join(pieces[count:], "/")
		if link.CanForward(rest) {
			candidates = append(candidates, candidate{alias: strings.Join(pieces[:count], "/"), isPrefix: true, rest: rest})
		}
	}
	return candidates
}

// search is the work for one request.
type search struct {
	links Links
	asked *Domain
	now   link.Time
}

// in gives the first of a domain's links that leads somewhere. If none does, it gives the first that is not live.
func (s search) in(d *Domain, path string) (Match, error) {
	ended := Match{Domain: s.asked}
	for _, c := range candidatesFor(path) {
		// A link that has not started, or can be renewed, keeps its visitors from going to one with a shorter alias.
		if c.isPrefix && ended.Link != nil && ended.Link.HoldsAliasAt(s.now) {
			break
		}
		links, err := s.linksSpelt(d, c.alias)
		if err != nil {
			return Match{}, err
		}
		for _, l := range links {
			if c.isPrefix && !l.Routing().ForwardPath && !l.IsPointer() {
				continue
			}
			match := Match{Domain: s.asked, Link: &l, Rest: c.rest, Preview: c.preview, IsPrefix: c.isPrefix}
			if match.LeadsSomewhere(s.now) {
				return match, nil
			}
			if ended.Link == nil {
				ended = match
			}
		}
	}
	return ended, nil
}

// linksSpelt gives the links that an alias may stand for, as a visitor spelt it. The closest spelling comes first.
func (s search) linksSpelt(d *Domain, alias string) ([]link.Link, error) {
	alias = link.StoredAlias(alias)
	if link.CheckAlias(alias) != nil {
		return nil, nil
	}

	var links []link.Link
	for _, spelling := range link.Spellings(alias) {
		l, found, err := s.links.Link(link.KeyOf(d.ID, spelling))
		if err != nil {
			return nil, err
		}
		if found {
			links = append(links, l)
		}
	}
	isHeldExactly := len(links) > 0 && links[0].HoldsAliasAt(s.now)
	if !d.LooseAliases || isHeldExactly {
		return links, nil
	}

	l, found, err := FindLoosely(s.links, link.KeyOf(d.ID, link.LooseAlias(alias)))
	if err != nil {
		return nil, err
	}
	if found {
		links = append(links, l)
	}
	return links, nil
}

// FindLoosely finds the link that all spellings of a loose key lead to. That is one that was made while the domain
// was loose, or else one whose alias is spelt just so.
func FindLoosely(links Links, looseKey link.Key) (link.Link, bool, error) {
	l, found, err := links.LooseLink(looseKey)
	if err != nil || found {
		return l, found, err
	}
	return links.Link(looseKey)
}
