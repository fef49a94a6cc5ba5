package transfer

import (
	"fmt"

	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/store"
)

// teamCache is userCache for teams. A team that the importer may not give links to counts as unknown.
type teamCache struct {
	replica  store.Reader
	importer account.User
	ids      map[string]link.TeamID
	// unknown has the first few such names.
	unknown []string
}

// idOf gives link.NoTeam for an unknown team.
func (c *teamCache) idOf(name string) (link.TeamID, error) {
	if name == "" {
		return link.NoTeam, nil
	}
	if id, cached := c.ids[name]; cached {
		return id, nil
	}

	stored := account.StoredTeamName(name)
	team, found, err := c.replica.TeamNamed(stored)
	if err != nil {
		return link.NoTeam, fmt.Errorf("read team: %w", err)
	}
	if found && c.importer.MayGiveTo(team.ID) {
		c.ids[name] = team.ID
		return team.ID, nil
	}

	c.ids[name] = link.NoTeam
	if len(c.unknown) < maxUnknownUsers && account.CheckTeamName(stored) == nil {
		c.unknown = append(c.unknown, name)
	}
	return link.NoTeam, nil
}
