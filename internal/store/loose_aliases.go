package store

import (
	"github.com/skiff/skiff/internal/damage"
	"github.com/skiff/skiff/internal/link"
)

var selectLooseLink = newLinkQuery(`
	SELECT ` + linkColumns + `
	FROM loose_aliases a CROSS JOIN links l ON l.alias = a.alias
	WHERE a.loose = ?`)

// LooseLink finds the link that was given to PutLooseAlias, and has this loose key.
func (r Reader) LooseLink(looseKey link.Key) (link.Link, bool, error) {
	l, found, err := queryOne(r, scanLink, selectLooseLink[r.coverage()], looseKey)
	if found && l.LooseKey() != looseKey {
		// The row of a loose alias needs no checksum, as it follows from its link.
		return link.Link{}, false, r.memory.note(damage.Found("the loose alias %.200q leads to another link", looseKey))
	}
	return l, found, err
}

// PutLooseAlias lets a pointer, or a link that has an owner, be found in every spelling of its alias, until it is removed.
func (tx *Tx) PutLooseAlias(l link.Link) error {
	if l.LooseKey() == l.Key() {
		return nil // Its own row is under that key.
	}
	if err := tx.mergeKeys(l.Key()); err != nil {
		return err
	}
	return tx.exec(`REPLACE INTO loose_aliases (loose, alias) VALUES (?, ?)`, l.LooseKey(), l.Key())
}

func (tx *Tx) removeLooseAlias(l link.Link) error {
	if tx.Format() < domainsFormat || (l.Owner == link.Nobody && !l.IsPointer()) {
		return nil
	}
	return tx.exec(`DELETE FROM loose_aliases WHERE loose = ? AND alias = ?`, l.LooseKey(), l.Key())
}
