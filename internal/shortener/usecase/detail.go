package usecase

import (
	"errors"
	"fmt"

	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/link"
)

// Detail is a link as one user sees it: with the names of its users and its team.
type Detail struct {
	link.Record
	// OwnerName is empty if the link has no owner.
	OwnerName string
	// Alias is the one that people know the link by. After a rename, it hides that of the Record, which the link is stored under.
	Alias string
	// TeamName is empty if the link has no team.
	TeamName string
	// AllowedNames leaves out users who have been removed.
	AllowedNames []string
	// Host is that of the link's domain, and empty for the default one.
	Host string
	// CanManage is false if the caller may only see the link.
	CanManage bool
	// HidesTargets means that the targets are left out, as they are a secret to the caller.
	HidesTargets bool
}

// Ref names the link.
func (d Detail) Ref() Ref {
	return Ref{Domain: d.Host, Alias: d.Alias}
}

// Describer turns records into details. It serves one request, in which it looks each user up once.
type Describer struct {
	state     *State
	by        Caller
	names     map[link.UserID]string
	teamNames map[link.TeamID]string
}

// NewDescriber returns a Describer for a request of the caller.
func NewDescriber(state *State, by Caller) Describer {
	return Describer{
		state:     state,
		by:        by,
		names:     map[link.UserID]string{link.Nobody: "", by.ID: by.Name},
		teamNames: map[link.TeamID]string{link.NoTeam: ""},
	}
}

// Describe adds the names that belong to a record, and leaves out what the caller may not read.
func (d Describer) Describe(record link.Record) (Detail, error) {
	host, err := d.hostOf(record.Domain)
	if err != nil {
		return Detail{}, err
	}
	detail, err := d.withNames(record, host)
	if err != nil {
		return Detail{}, err
	}

	detail.CanManage = d.by.Manages(record.Link)
	if record.HasSecretTargets() && !d.by.ReadsFully(record.Link) {
		detail.hideTargets()
	}
	return detail, nil
}

func (d *Detail) hideTargets() {
	d.Link = d.WithTargetsHidden()
	d.HidesTargets = true
}

func (d Describer) withNames(record link.Record, host string) (Detail, error) {
	ownerName, err := d.ownerName(record.Owner)
	if err != nil {
		return Detail{}, err
	}
	teamName, err := d.teamName(record.Team())
	if err != nil {
		return Detail{}, err
	}

	detail := Detail{Record: record, Alias: record.ShownAlias(), OwnerName: ownerName, TeamName: teamName, Host: host}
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

// ownerName also knows removed users, who still own a link in its history.
func (d Describer) ownerName(id link.UserID) (string, error) {
	name, err := d.nameOf(id)
	if err != nil || name != "" || id == link.Nobody {
		return name, err
	}
	removal, _, err := d.state.Replica.Removal(id)
	if err != nil {
		return "", fmt.Errorf("read removed user: %w", err)
	}
	return removal.Name, nil
}

// teamName gives "" for a team that has been removed.
func (d Describer) teamName(id link.TeamID) (string, error) {
	if name, known := d.teamNames[id]; known {
		return name, nil
	}
	team, _, err := d.state.Replica.Team(id)
	if err != nil {
		return "", fmt.Errorf("read team: %w", err)
	}
	d.teamNames[id] = team.Name
	return team.Name, nil
}
