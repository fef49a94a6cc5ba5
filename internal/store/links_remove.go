package store

import (
	"database/sql"
	"slices"

	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/slot"
	"github.com/skiff/skiff/internal/support/lists"
)

// removedColumns are what it takes to clean up after a link, and what scanRemoved reads.
const removedColumns = `alias, created_at, ifnull(expires_at, ` + neverInSQL + `), owner, tags, rules`

func scanRemoved(r row) (link.Record, error) {
	var record link.Record
	var key string
	var owner sql.NullInt64
	var tags sql.NullString
	var rules *frozen.Rules
	err := r.Scan(&key, (*int64)(&record.CreatedAt), (*int64)(&record.ExpiresAt), &owner, &tags, fromCBOR(&rules))
	if err != nil {
		return link.Record{}, err
	}
	record.Domain, record.Alias = link.Key(key).Split()
	record.Owner = link.UserID(owner.Int64)
	record.Tags = splitTags(tags.String)
	record.Rules = rules.ToRules()
	return record, nil
}

// DueLinks gives up to limit links whose time of removal has come, the oldest first.
func (tx *Tx) DueLinks(cutoff link.Time, limit int) ([]link.Key, error) {
	const query = `SELECT alias FROM links WHERE remove_at <= ? ORDER BY remove_at, alias LIMIT ?`
	due, err := queryAll(tx.Reader, scanValue[link.Key], query, secondsRoundedDown(cutoff), limit)
	if err != nil {
		return nil, err
	}
	return tx.onlyTidyable(due), nil
}

// onlyTidyable drops the keys that housekeeping has to leave alone during a move. They hold up those behind them
// until the move brings the result of their own shard's housekeeping. That takes a moment, unless the move is stalled.
func (tx *Tx) onlyTidyable(keys []link.Key) []link.Key {
	if !tx.Holding().IsMoving() {
		return keys
	}
	return slices.DeleteFunc(keys, func(key link.Key) bool { return !tx.Holding().MayTidy(slot.Of(key)) })
}

// Remove takes the links that have those keys, if any, out of all tables and totals.
func (tx *Tx) Remove(keys ...link.Key) error {
	removed, err := tx.deleteLinks(keys)
	if err != nil {
		return err
	}
	for _, record := range removed {
		if err := tx.unindex(record); err != nil {
			return err
		}
		if err := tx.removeLooseAlias(record.Link); err != nil {
			return err
		}
		if _, err := tx.TakeExpiry(record.Link); err != nil {
			return err
		}
	}
	return tx.removeVisits(lists.Convert(removed, link.Record.Key))
}

var deleteLinkRows = `DELETE FROM links WHERE alias IN ` + keyList + ` RETURNING ` + removedColumns

// deleteLinks deletes nothing but the links' own rows, and gives what scanRemoved reads of each that was there.
func (tx *Tx) deleteLinks(keys []link.Key) ([]link.Record, error) {
	if err := tx.mergeKeys(keys...); err != nil {
		return nil, err
	}
	var removed []link.Record
	gather := func(r row) error {
		record, err := scanRemoved(r)
		if err != nil {
			return err
		}
		removed = append(removed, record)
		return nil
	}
	err := tx.eachRowOfKeys(gather, deleteLinkRows, keys)
	return removed, err
}

// unindex takes a deleted link out of the totals, and out of the tables that only serve to find it.
func (tx *Tx) unindex(record link.Record) error {
	if record.IsPointer() {
		return nil
	}
	tx.addToTotals(record.Key(), record.Owner, totals{links: -1})
	if err := tx.unindexTags(record); err != nil {
		return err
	}
	if err := tx.removeText(record); err != nil {
		return err
	}
	if err := tx.removeFromTeam(record.Link); err != nil {
		return err
	}
	return tx.removeFromDomain(record.Link)
}
