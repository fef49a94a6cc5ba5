package link

import (
	"cmp"
	"fmt"
	"net/http"
)

// MaxAllowedUsers is how many users a private link may name.
const MaxAllowedUsers = 200

const defaultStatus = http.StatusFound

// PasswordHash is a slow hash, or empty for no password.
type PasswordHash string

// Rules say who may open a link, and how they are sent on.
type Rules struct {
	Private bool
	// Allowed lists the users who may open a private link, besides its owner, its team and the admins.
	Allowed  []UserID
	Password PasswordHash
	// MaxVisits is 0 for any number. Used counts the visits that were made under a limit.
	MaxVisits int64
	Used      int64
	// Status is that of the redirect, or 0 for the default.
	Status int
	// ForwardQuery adds the visitor's query to the target's.
	ForwardQuery bool
	Routing

	// ForMembers opens a private link for everyone who is signed in or has a key.
	ForMembers bool
	Team       TeamID
	// LaterAliases and Pointer are the two ends of a rename.
	LaterAliases []string
	Pointer      *Pointer
}

func (r Rules) isDefault() bool {
	return !r.Private &&
		len(r.Allowed) == 0 &&
		r.Password == "" &&
		r.MaxVisits == 0 &&
		r.Used == 0 &&
		r.RedirectStatus() == defaultStatus &&
		!r.ForwardQuery &&
		!r.HasRouting() &&
		!r.ForMembers &&
		r.Team == NoTeam &&
		len(r.LaterAliases) == 0 &&
		r.Pointer == nil
}

// UsedUp reports whether the limit of visits is reached.
func (r Rules) UsedUp() bool { return r.MaxVisits > 0 && r.Used >= r.MaxVisits }

// RedirectStatus is the status that sends a visitor on.
func (r Rules) RedirectStatus() int { return cmp.Or(r.Status, defaultStatus) }

// CheckStatus accepts the statuses that a link may redirect with, and 0 for the default.
func CheckStatus(status int) error {
	switch status {
	case 0, http.StatusMovedPermanently, http.StatusFound, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return nil
	default:
		return fmt.Errorf("%w status: write 301, 302, 307 or 308", ErrInvalid)
	}
}
