// Package managing has the use cases of those who own or look after links. A Creator makes links, an Editor changes and
// deletes them, and a Reader shows them.
//
// Users manage their own links and their teams', and editors and admins manage all. For a read, this package checks that
// right. For a write, the state machine does, when it applies the command.
package managing

import (
	"github.com/skiff/skiff/internal/account/password"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/node/eventlog"
	"github.com/skiff/skiff/internal/shortener/usecase"
)

// MaxBatch is how many links one request may make or delete.
const MaxBatch = 1000

// Config is what these use cases work with.
type Config struct {
	State     *usecase.State
	Targets   *usecase.Targets
	Selector  *usecase.Selector
	Passwords *password.Hasher
	Events    *eventlog.Log
	// DefaultLifetime is how long a new link lasts, unless its maker says otherwise.
	DefaultLifetime link.Lifetime
	// Keep is how long a link that has an owner is kept after it expires.
	Keep link.Lifetime
	// KeepDeleted is how long a deleted link can be restored.
	KeepDeleted link.Lifetime
}
