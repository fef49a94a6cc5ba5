package domains

import (
	"strings"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/domain"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener/usecase"
)

// maxRedirectBytes bounds each of a domain's redirects, because every node keeps all domains in memory.
const maxRedirectBytes = 2 << 10

// maxTeams bounds the teams that a domain is kept for, for the same reason.
const maxTeams = 100

// Change is an edit of a domain as a user asks for it: with the names of its teams in place of their ids.
type Change struct {
	domain.Change
	TeamNames *[]string
}

// ChangeOf reads the settings of a domain as the API and exports have them.
func ChangeOf(change client.DomainChange) Change {
	settings := domain.Change{
		RootRedirect:     change.RootRedirect.Or(""),
		NotFoundRedirect: change.NotFoundRedirect.Or(""),
		ExpiredRedirect:  change.ExpiredRedirect.Or(""),
		LooseAliases:     change.LooseAliases.Or(false),
		FallBack:         change.FallBack.Or(false),
		AliasLength:      change.AliasLength.Or(0),
		SharedLinks:      change.SharedLinks.Or(false),
		Dashboard:        change.Dashboard.Or(false),
		HoldDeleted:      change.HoldDeleted.Or(false),
	}
	return Change{Change: settings, TeamNames: change.Teams.Or(nil)}
}

// checkChange gives a change of a domain in the form that is stored, or blames the first field that is wrong.
func (r *Registry) checkChange(d domain.Domain, asked Change, by usecase.Caller) (domain.Change, error) {
	change := asked.Change
	if asked.TeamNames != nil {
		teams, err := r.teamsNamed(*asked.TeamNames)
		if err != nil {
			return domain.Change{}, usecase.BlameIfInvalid("teams", err)
		}
		change.Teams = &teams
	}

	// The domain may not be registered yet. So a target is also checked as if the request had come to its host.
	onBothHosts := func(check func(target, host string) error) func(string) error {
		return func(target string) error {
			if err := check(target, by.Host); err != nil {
				return err
			}
			return check(target, d.Host)
		}
	}

	var err error
	change.RootRedirect, err = readRedirect(change.RootRedirect, onBothHosts(r.targets.CheckRoot))
	if err != nil {
		return domain.Change{}, usecase.BlameIfInvalid("root_redirect", err)
	}
	change.NotFoundRedirect, err = readRedirect(change.NotFoundRedirect, onBothHosts(r.targets.Check))
	if err != nil {
		return domain.Change{}, usecase.BlameIfInvalid("not_found_redirect", err)
	}
	change.ExpiredRedirect, err = readRedirect(change.ExpiredRedirect, onBothHosts(r.targets.Check))
	if err != nil {
		return domain.Change{}, usecase.BlameIfInvalid("expired_redirect", err)
	}

	var length int
	link.Assign(&length, change.AliasLength)
	if length != 0 && (length < domain.MinAliasLength || length > domain.MaxAliasLength) {
		return domain.Change{}, usecase.InvalidField("alias_length", "length: write %d to %d",
			domain.MinAliasLength, domain.MaxAliasLength)
	}
	return change, nil
}

func (r *Registry) teamsNamed(names []string) (link.TeamSet, error) {
	if len(names) > maxTeams {
		return "", usecase.Invalidf("list: it names more than the limit of %d teams", maxTeams)
	}
	var teams link.TeamSet
	for _, name := range names {
		if name == "" {
			return "", usecase.Invalidf("team: its name is empty")
		}
		id, err := usecase.TeamIDOf(r.state, name)
		if err != nil {
			return "", err
		}
		teams = teams.With(id)
	}
	return teams, nil
}

// readRedirect gives nil for nil, and an empty text for a redirect that is turned off.
func readRedirect(typed *string, check func(target string) error) (*string, error) {
	if typed == nil {
		return nil, nil
	}
	target := strings.TrimSpace(*typed)
	if target == "" {
		return &target, nil
	}
	if len(target) > maxRedirectBytes {
		return nil, usecase.Invalidf("URL: it is longer than the limit of %d KiB", maxRedirectBytes>>10)
	}
	if err := check(target); err != nil {
		return nil, err
	}
	return &target, nil
}

// checkForDefault refuses the settings that the default domain can't have.
func checkForDefault(change domain.Change) error {
	if change.FallBack != nil && *change.FallBack {
		return usecase.InvalidField("fall_back", "setting: the default domain has no other to fall back to")
	}
	if change.Dashboard != nil && !*change.Dashboard {
		return usecase.InvalidField("dashboard", "setting: the default domain always has the dashboard")
	}
	return nil
}
