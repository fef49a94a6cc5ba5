package frozen

import (
	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/link"
)

// Package fsm has these types in its commands, so other programs can call their methods. The first release had the ones
// below, and so they stay. Skiff's own code calls those of packages link and account.

// Rules is link.Link.RulesOrDefault.
func (l Link) Rules() Rules { return *FromRules(new(l.ToLink().RulesOrDefault())) }

// SetRules is link.Link.SetRules.
func (l *Link) SetRules(rules Rules) {
	changed := l.ToLink()
	changed.SetRules(*rules.ToRules())
	*l = FromLink(changed)
}

// Protected is link.Link.Protected.
func (l Link) Protected() bool { return l.ToLink().Protected() }

// Protection is link.Link.Protection.
func (l Link) Protection() link.Protection { return l.ToLink().Protection() }

// HoldsAliasAt is link.Link.HoldsAliasAt.
func (l Link) HoldsAliasAt(now link.Time) bool { return l.ToLink().HoldsAliasAt(now) }

// RemovalTime is link.Link.RemovalTime.
func (l Link) RemovalTime(keep link.Lifetime) link.Time { return l.ToLink().RemovalTime(keep) }

// LiveAt is link.Link.LiveAt.
func (l Link) LiveAt(now link.Time) bool { return l.ToLink().LiveAt(now) }

// With is link.Record.With.
func (r Record) With(change Change) Record { return FromRecord(r.ToRecord().With(change.ToChange())) }

// UsedUp is link.Rules.UsedUp.
func (r Rules) UsedUp() bool { return r.ToRules().UsedUp() }

// RedirectStatus is link.Rules.RedirectStatus.
func (r Rules) RedirectStatus() int { return r.ToRules().RedirectStatus() }

// IsAdmin is account.User.IsAdmin.
func (u User) IsAdmin() bool { return u.ToUser().IsAdmin() }

// ManagesAll is account.User.ManagesAll.
func (u User) ManagesAll() bool { return u.ToUser().ManagesAll() }

// Manages reports whether the user manages the links of that owner that have no team.
func (u User) Manages(owner account.UserID) bool { return u.ToUser().Manages(link.Link{Owner: owner}) }

// Speaks is account.User.CanManageUser.
func (u User) Speaks(forUser account.UserID) bool { return u.ToUser().CanManageUser(forUser) }

// MadeToday is account.User.MadeToday.
func (u User) MadeToday(now link.Time) int64 { return u.ToUser().MadeToday(now) }
