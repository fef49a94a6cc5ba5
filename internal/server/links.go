package server

import (
	"github.com/skiff/skiff/internal/eventlog"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/store"
)

// localLinks reads links from this node's database.
type localLinks struct {
	db     *store.Store
	events *eventlog.Log
}

func (l localLinks) Link(alias string) (link.Link, bool, error) {
	found, held, err := l.db.Link(alias)
	if held {
		l.events.FoundInStorage(alias)
	}
	return found, held, err
}
