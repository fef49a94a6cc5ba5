package usecase

import (
	"fmt"

	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/store"
)

// Caller is who calls a use case.
type Caller struct {
	account.Actor
	// Host is the name by which the caller reached this service.
	Host string
}

// Sight says which links the caller sees in lists. It is nil if they see all.
func (c Caller) Sight() *store.Sight {
	if c.SeesAll() {
		return nil
	}
	return &store.Sight{User: c.ID, Teams: c.Teams}
}

// Check says why the caller may not do that kind of work on any link, or gives nil.
func (c Caller) Check(work account.Scopes) error {
	return fsm.CheckWork(c.Actor, work)
}

// Party says whose turn the caller's heavy work takes.
func (c Caller) Party() string {
	return fmt.Sprint("work of user ", c.ID)
}
