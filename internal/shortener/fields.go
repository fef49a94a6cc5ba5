package shortener

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/link"
)

// Caller is who uses a use case, and the name by which they reached this service.
type Caller struct {
	account.Actor
	Host string
}

// Fields is what a user says of a link, new or old. What is nil keeps its default, or stays as it is; a zero value turns
// a thing off.
type Fields struct {
	URL          *string
	ExpiresAt    *link.Time
	Owner        *string
	Title        *string
	Tags         *[]string
	Private      *bool
	Allowed      *[]string
	Password     *string
	MaxVisits    *int64
	Status       *int
	ForwardQuery *bool
}

// check gives the change that the fields ask for.
func (s *Service) check(ctx context.Context, by Caller, f Fields) (link.Change, error) {
	change := link.Change{
		URL: f.URL, ExpiresAt: f.ExpiresAt, Private: f.Private, MaxVisits: f.MaxVisits, Status: f.Status, ForwardQuery: f.ForwardQuery,
	}
	err := cmp.Or(
		convert(&change.URL, "original_url", f.URL, func(url string) (string, error) { return url, s.checkTarget(url, by.Host) }),
		convert(&change.Title, "title", f.Title, link.StoredTitle),
		convert(&change.Tags, "tags", f.Tags, link.StoredTags),
		convert(&change.Status, "redirect_status", f.Status, func(status int) (int, error) { return status, link.CheckStatus(status) }),
		convert(&change.Allowed, "allowed_users", f.Allowed, s.idsOf),
		convert(&change.Owner, "owner", f.Owner, s.idOf))
	namesUsers := f.Allowed != nil && len(*f.Allowed) > 0
	switch {
	case err != nil:
		return change, err
	case f.MaxVisits != nil && *f.MaxVisits < 0:
		return change, invalid("max_visits", "limit: it is negative")
	case namesUsers && f.Private != nil && !*f.Private:
		return change, invalid("allowed_users", "list: a public link is open to everyone")
	case namesUsers:
		change.Private = new(true)
	}
	// The slow hash comes last, so that nothing else is refused after it.
	err = convert(&change.Password, "password", f.Password, func(text string) (link.PasswordHash, error) { return s.passwords.Hash(ctx, text) })
	return change, err
}

// convert stores what a check makes of a field, if it is given.
func convert[In, Out any](to **Out, field string, given *In, check func(In) (Out, error)) error {
	if given == nil {
		return nil
	}
	value, err := check(*given)
	*to = &value
	return inField(field, err)
}

func (s *Service) checkTarget(url, host string) error {
	if err := link.CheckURL(url); err != nil {
		return err
	}
	if strings.ContainsRune(url, utf8.RuneError) {
		return invalidf("URL: it has U+FFFD, which stands for a character that was damaged on the way")
	}
	_, err := s.Location(url, host)
	return err
}

func (s *Service) idOf(name string) (link.UserID, error) {
	user, err := confirmed(s, s.config.Replica.UserNamed, account.StoredName(name), fsm.ErrNoUser)
	if errors.Is(err, fsm.ErrNoUser) {
		return 0, invalidf("user: nobody is named %.80q", name)
	}
	return user.ID, err
}

func (s *Service) idsOf(names []string) (ids []link.UserID, err error) {
	if len(names) > link.MaxAllowedUsers {
		return nil, invalidf("list: it names more than the limit of %d users", link.MaxAllowedUsers)
	}
	for _, name := range names {
		id, err := s.idOf(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids, nil
}
