package backup

import (
	"fmt"
	"io"

	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/shard/slot"
	"github.com/skiff/skiff/internal/store"
	"github.com/skiff/skiff/internal/support/lists"
)

// pendingBytesAtOnce bounds the pending visits that are in memory.
const pendingBytesAtOnce = 1 << 20

// restoreMerged makes main's database, and gives it the links of all other shards. It holds one of those on disk at a time.
func restoreMerged(listed manifest, archives io.Reader, path string) error {
	if _, err := store.Restore(archives, path); err != nil {
		return err
	}
	return withDatabase(path, func(main *store.Store) error {
		if err := takeAllSlots(listed, main); err != nil {
			return err
		}
		for _, holding := range listed.Shards[1:] {
			if err := mergeNext(listed, holding, archives, main, path); err != nil {
				return fmt.Errorf("restore the shard %s: %w", holding.Shard, err)
			}
		}
		return change(main, (*store.Tx).ResumeOwnerTransfers)
	})
}

// takeAllSlots makes main the only shard, with nothing but the rows that were truly its own.
func takeAllSlots(listed manifest, main *store.Store) error {
	before := listed.Shards[0]
	// The strays that main has not passed on become its own pending visits again.
	if err := copyStrays(main, main, listed.straysPassedBy(before)); err != nil {
		return err
	}
	if err := change(main, endPartInMove); err != nil {
		return err
	}
	err := editDirectory(main, func(shards *directory.Directory) {
		*shards = *directory.New(listed.Family, before.Founded, nil)
	})
	if err != nil {
		return err
	}

	// These keys come without rows, so this deletes.
	foreign := slot.All().Without(listed.slotsOf(before))
	return replaceRows(main, foreign, main.NextKeys)
}

func endPartInMove(tx *store.Tx) error {
	holding := *tx.Holding()
	settleTotals := tx.ClearMovedTotals
	if holding.HasForeignRows() {
		settleTotals = tx.TakeInMovedTotals
	}
	for _, step := range []func() error{settleTotals, tx.StopNotingChanges, tx.DropStrayVisits} {
		if err := step(); err != nil {
			return err
		}
	}

	holding.Slots = slot.All()
	holding.Part = directory.Part{}
	return tx.PutHolding(holding)
}

func mergeNext(listed manifest, holding directory.Holding, archives io.Reader, main *store.Store, mainPath string) error {
	path := store.ScratchPath(mainPath, "shard")
	defer store.RemoveFiles(path)
	if _, err := store.Restore(archives, path); err != nil {
		return err
	}

	return withDatabase(path, func(other *store.Store) error {
		// NextRows would leave out the pending links.
		if err := change(other, (*store.Tx).MergeAll); err != nil {
			return err
		}
		if err := replaceRows(main, listed.slotsOf(holding), other.NextRows); err != nil {
			return err
		}
		if err := copyStrays(other, main, listed.straysPassedBy(holding)); err != nil {
			return err
		}
		return movePendingVisits(other, main)
	})
}

// replaceRows stores in main all that next gives for the slots. Keys without rows are deleted.
func replaceRows(
	main *store.Store, slots slot.Set, next func(slot.Set, directory.Cursor) (frozen.Rows, directory.Cursor, error),
) error {
	for cursor := (directory.Cursor{}); !store.IsAtEnd(cursor); {
		rows, after, err := next(slots, cursor)
		if err != nil {
			return err
		}
		if err := change(main, func(tx *store.Tx) error { return tx.ReplaceRows(rows) }); err != nil {
			return err
		}
		cursor = after
	}
	return nil
}

func copyStrays(from, main *store.Store, passed int64) error {
	for {
		batch, err := from.StrayVisits(passed)
		if err != nil || len(batch) == 0 {
			return err
		}
		if err := adopt(main, batch); err != nil {
			return err
		}
		passed = batch[len(batch)-1].ID
	}
}

func movePendingVisits(from, main *store.Store) error {
	for {
		var taken [][]byte
		err := change(from, func(tx *store.Tx) error {
			var err error
			taken, err = tx.TakePendingVisits(pendingBytesAtOnce)
			return err
		})
		if err != nil || len(taken) == 0 {
			return err
		}

		asStrays := func(tallies []byte) frozen.StrayVisits { return frozen.StrayVisits{Tallies: tallies} }
		if err := adopt(main, lists.Convert(taken, asStrays)); err != nil {
			return err
		}
	}
}

func adopt(main *store.Store, batch []frozen.StrayVisits) error {
	return change(main, func(tx *store.Tx) error {
		for _, strays := range batch {
			if err := tx.AdoptStrayVisits(strays); err != nil {
				return err
			}
		}
		return nil
	})
}
