package store

import (
	"database/sql"
	"errors"

	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/link"
)

// No query here takes a context: the driver would watch it on every call, which costs more than a point read does.

const (
	linkColumns   = `alias, url, created_at, ifnull(expires_at, 9223372036854775807)`
	findLinkQuery = `SELECT ` + linkColumns + ` FROM links WHERE alias = ?`
	stateQuery    = `SELECT applied_index, links FROM state`
	adminKeyQuery = `SELECT EXISTS (SELECT 1 FROM admin_keys WHERE hash = ?)`
)

// Link finds the link that holds an alias, whether or not it has expired.
func (s *Store) Link(alias string) (link.Link, bool, error) {
	s.reading.RLock()
	defer s.reading.RUnlock()
	return scanLink(s.db.findLink.QueryRow(alias))
}

// State gives the applied index and the totals.
func (s *Store) State() (State, error) {
	s.reading.RLock()
	defer s.reading.RUnlock()
	return scanState(s.db.readers.QueryRow(stateQuery))
}

// IsAdminKey reports whether the hash is that of an admin key.
func (s *Store) IsAdminKey(hash account.KeyHash) (bool, error) {
	return s.exists(adminKeyQuery, hash[:])
}

// AnyDue reports whether Tx.RemoveDue would remove a link.
func (s *Store) AnyDue(cutoff link.Time) (bool, error) {
	return s.exists(`SELECT EXISTS (SELECT 1 FROM links WHERE remove_at <= ?)`, wholeSeconds(cutoff))
}

func (s *Store) exists(query string, args ...any) (found bool, err error) {
	s.reading.RLock()
	defer s.reading.RUnlock()
	err = s.db.readers.QueryRow(query, args...).Scan(&found)
	return found, err
}

type row interface{ Scan(dest ...any) error }

func scanLink(r row) (l link.Link, found bool, err error) {
	err = r.Scan(&l.Alias, &l.URL, (*int64)(&l.CreatedAt), (*int64)(&l.ExpiresAt))
	if errors.Is(err, sql.ErrNoRows) {
		return link.Link{}, false, nil
	}
	return l, err == nil, err
}

func scanState(r row) (state State, err error) {
	err = r.Scan(&state.AppliedIndex, &state.Links)
	return state, err
}

func wholeSeconds(t link.Time) int64 { return t.UTC().Unix() }
