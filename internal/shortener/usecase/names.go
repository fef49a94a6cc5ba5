package usecase

import (
	"errors"
	"fmt"

	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/link"
)

// Requests and answers name users, and links hold their ids. This file translates between the two.

// UserIDOf finds the user whom a request names. A name that nobody has is an invalid value.
func UserIDOf(state *State, name string) (link.UserID, error) {
	user, found, err := FindConfirmed(state, state.Replica.UserNamed, account.StoredName(name))
	if err != nil {
		return link.Nobody, err
	}
	if !found {
		return link.Nobody, Invalidf("user: nobody is named %.80q", name)
	}
	return user.ID, nil
}

// CheckAllowedCount refuses a list of more users than a private link may be shared with.
func CheckAllowedCount(names []string) error {
	if len(names) > link.MaxAllowedUsers {
		return Invalidf("list: it names more than the limit of %d users", link.MaxAllowedUsers)
	}
	return nil
}

// Detail is a link as its managers see it: with the names of its users.
type Detail struct {
	link.Record
	// OwnerName is empty if the link has no owner.
	OwnerName string
	// AllowedNames leaves out users who have been removed.
	AllowedNames []string
	// Host is that of the link's domain, and empty for the default one.
	Host string
	// CanManage is false if the caller only sees the link because its domain shares it.
	CanManage bool
}

// Ref names the link.
func (d Detail) Ref() Ref {
	return Ref{Domain: d.Host, Alias: d.Alias}
}

// Describer turns records into details. It serves one request, in which it looks each user up once.
type Describer struct {
	state *State
	by    Caller
	names map[link.UserID]string
}

// NewDescriber returns a Describer for a request of the caller.
func NewDescriber(state *State, by Caller) Describer {
	return Describer{state: state, by: by, names: map[link.UserID]string{link.Nobody: "", by.ID: by.Name}}
}

// Describe adds the names of a record's users and of its domain.
func (d Describer) Describe(record link.Record) (Detail, error) {
	ownerName, err := d.nameOf(record.Owner)
	if err != nil {
		return Detail{}, err
	}
	host, err := d.hostOf(record.Domain)
	if err != nil {
		return Detail{}, err
	}
	detail := Detail{Record: record, OwnerName: ownerName, Host: host, CanManage: d.by.Manages(record.Owner)}
	for _, id := range record.RulesOrDefault().Allowed {
		name, err := d.nameOf(id)
		if err != nil {
			return Detail{}, err
		}
		if name != "" {
			detail.AllowedNames = append(detail.AllowedNames, name)
		}
	}
	return detail, nil
}

// DescribeAll describes each record. It leaves out those whose domain is gone, as after main was put back to a backup from
// before that domain. No request can reach such a link.
func (d Describer) DescribeAll(records []link.Record) ([]Detail, error) {
	details := make([]Detail, 0, len(records))
	for _, record := range records {
		detail, err := d.Describe(record)
		if errors.Is(err, fsm.ErrNoDomain) {
			continue
		}
		if err != nil {
			return nil, err
		}
		details = append(details, detail)
	}
	return details, nil
}

func (d Describer) hostOf(id link.DomainID) (string, error) {
	if known, found := d.state.Machine.Domains().WithID(id); found {
		return known.Host, nil
	}
	// The database shows a new domain a moment before the machine does, and another shard may have it before either.
	stored, found, err := FindConfirmed(d.state, d.state.Replica.Domain, id)
	if err != nil {
		return "", err
	}
	if !found {
		return "", fsm.ErrNoDomain
	}
	return stored.Host, nil
}

// nameOf gives "" for a user who has been removed.
func (d Describer) nameOf(id link.UserID) (string, error) {
	if name, known := d.names[id]; known {
		return name, nil
	}
	user, _, err := d.state.Replica.User(id)
	if err != nil {
		return "", fmt.Errorf("read user: %w", err)
	}
	d.names[id] = user.Name
	return user.Name, nil
}
