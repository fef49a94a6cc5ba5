package usecase

import (
	"cmp"
	"context"
	"iter"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/store"
)

const maxSearchLength = 255

// Selection picks links as a user does, for a list, an export or a change in bulk. The zero Selection picks all that the
// caller sees, the newest first.
type Selection struct {
	// Text has words to search for, or is a short URL.
	Text string
	Tags []string
	// Domain is a host or domain.DefaultName. If that domain shares its links, the selection also has other users'.
	Domain string
	// Owner and Team are names.
	Owner string
	Team  string
	State client.State
	Sort  client.Sort
}

// SelectionOf reads a filter as the API has it.
func SelectionOf(filter client.LinkFilter) Selection {
	return Selection(filter)
}

// Selector finds the links of selections.
type Selector struct {
	state   *State
	targets *Targets
}

// NewSelector returns a Selector.
func NewSelector(state *State, targets *Targets) *Selector {
	return &Selector{state: state, targets: targets}
}

// Selected is a selection that has been checked.
type Selected struct {
	Filter store.Filter
	// Named is the link whose short URL the text is, if any. It is then the only one, and Filter has no text.
	Named *link.Record
}

// Select checks a selection, or blames the field that is wrong.
func (s *Selector) Select(by Caller, selection Selection) (Selected, error) {
	filter, err := s.filterFor(by, selection)
	if err != nil {
		return Selected{}, err
	}

	// A short URL may be longer than a search, so it comes before the check.
	named, err := s.linkWithShortURL(by, selection.Text, filter)
	if err != nil || named != nil {
		return Selected{Filter: filter, Named: named}, err
	}
	filter.Text = composed(selection.Text)
	if err := link.CheckText("search", filter.Text, maxSearchLength); err != nil {
		return Selected{}, BlameIfInvalid("q", err)
	}
	return Selected{Filter: filter}, nil
}

// AllPages gives every link that is selected from its start to its end, in pages of about that size for each shard.
func (s *Selector) AllPages(ctx context.Context, selected Selected, size int) iter.Seq2[[]link.Record, error] {
	if selected.Named == nil {
		return s.state.Links.AllPages(ctx, selected.Filter, size)
	}
	return func(yield func([]link.Record, error) bool) {
		yield([]link.Record{*selected.Named}, nil)
	}
}

// filterFor reads all of a selection but its text.
func (s *Selector) filterFor(by Caller, selection Selection) (store.Filter, error) {
	filter := store.Filter{Sight: by.Sight(), Now: s.state.Now()}
	if by.SeesAll() && !by.ManagesAll() {
		filter.Secrets = &store.Sight{User: by.ID, Teams: by.Teams}
	}

	var err error
	filter.Tags, err = tagsOf(selection)
	if err != nil {
		return store.Filter{}, BlameIfInvalid("tag", err)
	}
	filter.State, err = stateOf(selection)
	if err != nil {
		return store.Filter{}, err
	}
	filter.ByVisits, err = isByVisits(selection)
	if err != nil {
		return store.Filter{}, err
	}
	filter.Team, err = TeamIDOf(s.state, selection.Team)
	if err != nil {
		return store.Filter{}, BlameIfInvalid("team", err)
	}
	if selection.Owner != "" {
		filter.Owner, err = UserIDOf(s.state, selection.Owner)
		if err != nil {
			return store.Filter{}, BlameIfInvalid("owner", err)
		}
	}
	return s.onDomain(filter, selection.Domain)
}

func (s *Selector) onDomain(filter store.Filter, name string) (store.Filter, error) {
	if name == "" {
		return filter, nil
	}
	named, err := DomainNamed(s.state, name)
	if err != nil {
		return store.Filter{}, BlameIf("domain", err, fsm.ErrNoDomain)
	}
	filter.Domain = &named.ID
	if filter.Sight != nil && filter.State != link.Deleted {
		filter.Sight.WithShared = named.SharedLinks
	}
	return filter, nil
}

func tagsOf(selection Selection) ([]string, error) {
	if len(selection.Tags) > link.MaxTags {
		return nil, Invalidf("tags: no link has more than %d", link.MaxTags)
	}
	var tags []string
	for _, typed := range selection.Tags {
		tag := composed(typed)
		if err := link.CheckText("tag", tag, link.MaxTagLength); err != nil {
			return nil, err
		}
		if tag != "" {
			tags = append(tags, tag)
		}
	}
	return tags, nil
}

func stateOf(selection Selection) (link.State, error) {
	switch state := link.State(selection.State); state {
	case "", link.Live, link.Scheduled, link.Expired, link.Deleted:
		return state, nil
	default:
		return "", InvalidField("state", "state: write live, scheduled, expired or deleted")
	}
}

func isByVisits(selection Selection) (bool, error) {
	switch {
	case selection.Sort == "" || selection.Sort == client.ByCreation:
		return false, nil
	case selection.Sort != client.ByVisits:
		return false, InvalidField("sort", "order: write created or visits")
	case selection.State == client.Deleted:
		return false, InvalidField("sort", "order: deleted links come in the order of their deletion")
	default:
		return true, nil
	}
}

// linkWithShortURL finds the link whose short URL is the text of a search, with or without its scheme.
func (s *Selector) linkWithShortURL(by Caller, text string, filter store.Filter) (*link.Record, error) {
	shortURL := strings.TrimSpace(text)
	if !strings.Contains(shortURL, "://") {
		shortURL = "https://" + shortURL
	}
	ref, isShortURL := s.targets.FromShortURL(shortURL, by.Host)
	if !isShortURL {
		return nil, nil
	}

	named := s.state.Machine.Domains().Serving(ref.Domain)
	record, err := s.ListedLink(by, link.KeyOf(named.ID, link.StoredAlias(ref.Alias)), filter)
	if err != nil || record != nil {
		return record, err
	}
	// A visitor would get there without the punctuation too.
	trimmed := link.StoredAlias(link.TrimPunctuation(ref.Alias))
	return s.ListedLink(by, link.KeyOf(named.ID, trimmed), filter)
}

// ListedLink finds a link, if the caller may see it and the filter picks it, whatever its text. Otherwise it gives nil.
func (s *Selector) ListedLink(by Caller, key link.Key, filter store.Filter) (*link.Record, error) {
	found, err := Find(s.state.Links.Link, key, s.state.FreshnessAfterCatchUp())
	if err != nil {
		return nil, err
	}
	record := cmp.Or(found.Record, found.Deleted)

	// A link that is named in full is also found on a domain that merely shares it.
	filter.Sight = nil
	if record == nil || !s.MayShow(by, *record) || !filter.MatchesButForText(*record) {
		return nil, nil
	}
	return record, nil
}

// MayShow reports whether the caller may know of a link.
func (s *Selector) MayShow(by Caller, record link.Record) bool {
	if by.SeesAll() || by.HasShareIn(record.Link) {
		return true
	}
	onDomain, found := s.state.Machine.Domains().WithID(record.Domain)
	return found && record.DeletedAt == 0 && onDomain.Shares(record.Link)
}

// composed trims a text, and composes its accents as those of stored links are.
func composed(text string) string {
	return norm.NFC.String(strings.TrimSpace(text))
}
