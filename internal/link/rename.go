package link

import "slices"

// A rename moves nothing. The link stays under its first key, with its visits and its history, and each later alias is a
// pointer to it. A pointer is stored and cached like a link, and so holds its alias like one, but it is never listed.

// MaxLaterAliases is how many aliases a link may gain by being renamed.
const MaxLaterAliases = 20

// Pointer names the link that a later alias leads to.
type Pointer struct {
	To Key
	// CreatedAt tells that link from one that takes its key afterwards.
	CreatedAt Time
	// Owner, Team and ForwardsPath are a copy of the link's, which may be out of date. They say who may make aliases below this one.
	Owner        UserID
	Team         TeamID
	ForwardsPath bool
}

// LeadsTo reports whether this is the link that was renamed.
func (p Pointer) LeadsTo(l Link) bool {
	return l.Key() == p.To && l.CreatedAt == p.CreatedAt && !l.IsPointer()
}

// PointerTo gives what is stored under a later alias of a link.
func PointerTo(renamed Link, alias string, now Time) Link {
	pointer := &Pointer{
		To:           renamed.Key(),
		CreatedAt:    renamed.CreatedAt,
		Owner:        renamed.Owner,
		Team:         renamed.Team(),
		ForwardsPath: renamed.Routing().ForwardPath,
	}
	return Link{Domain: renamed.Domain, Alias: alias, CreatedAt: now, ExpiresAt: Never, Rules: &Rules{Pointer: pointer}}
}

// IsPointer reports whether this is only a later alias of another link.
func (l Link) IsPointer() bool {
	return l.Rules != nil && l.Rules.Pointer != nil
}

// AsRenamed gives what a pointer knows of its link, and any other link as it is.
func (l Link) AsRenamed() Link {
	if !l.IsPointer() {
		return l
	}
	pointer := l.Rules.Pointer
	l.Owner = pointer.Owner
	l.SetRules(Rules{Team: pointer.Team, Routing: Routing{ForwardPath: pointer.ForwardsPath}})
	return l
}

// LaterAliases gives the aliases that the link was renamed to, the newest last.
func (l Link) LaterAliases() []string {
	if l.Rules == nil {
		return nil
	}
	return l.Rules.LaterAliases
}

// ShownAlias is the alias that people know the link by: the one that it was last renamed to, or else its own.
func (l Link) ShownAlias() string {
	later := l.LaterAliases()
	if len(later) == 0 {
		return l.Alias
	}
	return later[len(later)-1]
}

// FormerAliases gives the other aliases that lead to the link, the oldest first.
func (l Link) FormerAliases() []string {
	all := append([]string{l.Alias}, l.LaterAliases()...)
	return slices.DeleteFunc(all, func(alias string) bool { return alias == l.ShownAlias() })
}

// Renaming gives the change after which the link is shown under that alias, which may be one that it has had before.
func (l Link) Renaming(alias string) Change {
	// The link's own alias is only listed while it is the one shown.
	isReplaced := func(held string) bool { return held == alias || held == l.Alias }
	later := slices.DeleteFunc(slices.Clone(l.LaterAliases()), isReplaced)
	if alias != l.Alias || len(later) > 0 {
		later = append(later, alias)
	}
	return Change{LaterAliases: &later}
}

// HasRoomFor reports whether the link may be renamed to that alias.
func (l Link) HasRoomFor(alias string) bool {
	hasHad := alias == l.ShownAlias() || slices.Contains(l.FormerAliases(), alias)
	return hasHad || len(l.FormerAliases()) < MaxLaterAliases
}
