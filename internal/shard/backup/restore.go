package backup

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/store"
	"github.com/skiff/skiff/internal/store/archive"
)

// Choice says what to restore of a backup with shards. The zero Choice puts the links of all shards into one database.
type Choice struct {
	// Shard names the one shard to restore.
	Shard string
	// Rejoin makes that shard take its place in the cluster that the backup was made of. Without it, the shard belongs to a
	// new cluster, of which the other shards have to be restored too.
	Rejoin bool
}

// Restored describes the database that has been made.
type Restored struct {
	store.State
	// Shards lists those of the backup. It is empty if the cluster had never added one.
	Shards []string
}

// Check refuses a choice that the backup can't meet. The backup must be known to be whole.
func Check(backup io.Reader, choice Choice) error {
	if choice.Rejoin && choice.Shard == "" {
		return errors.New("--rejoin needs the --shard that is to rejoin its cluster")
	}
	listed, _, err := open(backup)
	if err != nil {
		return err
	}

	names := []string{directory.Main}
	if listed != nil {
		names = listed.names()
	}
	if choice.Shard != "" && !slices.Contains(names, choice.Shard) {
		return fmt.Errorf("the backup has no shard %.80q; it has: %s", choice.Shard, strings.Join(names, ", "))
	}
	if choice.Rejoin && listed == nil {
		return errors.New("the backup is from before the cluster had shards, so there is nothing to rejoin")
	}
	return nil
}

// open gives the manifest and the archives that follow it, or no manifest for the backup of a cluster without shards.
func open(backup io.Reader) (*manifest, *bufio.Reader, error) {
	if err := archive.SkipHeader(backup); err != nil {
		return nil, nil, err
	}
	content := bufio.NewReader(backup)
	listed, err := readManifest(content)
	return listed, content, err
}

// Restore makes a database at a path where there is none. The backup and the choice must have passed Check.
func Restore(backup io.ReadSeeker, path string, choice Choice) (Restored, error) {
	listed, archives, err := open(backup)
	if err != nil {
		return Restored{}, err
	}
	if listed == nil {
		if _, err := backup.Seek(0, io.SeekStart); err != nil {
			return Restored{}, err
		}
		state, err := store.Restore(backup, path)
		return Restored{State: state}, err
	}

	// The database only gets its name once it is finished, so that no node can start on half of it.
	scratch := store.ScratchPath(path, "restored")
	defer store.RemoveFiles(scratch)
	if choice.Shard == "" {
		err = restoreMerged(*listed, archives, scratch)
	} else {
		err = restoreOne(*listed, archives, scratch, choice)
	}
	if err != nil {
		return Restored{}, err
	}
	state, err := store.PutInPlace(scratch, path)
	return Restored{State: state, Shards: listed.names()}, err
}

func restoreOne(listed manifest, archives io.Reader, path string, choice Choice) error {
	for range slices.Index(listed.names(), choice.Shard) {
		if err := archive.Unpack(io.Discard, archives); err != nil {
			return err
		}
	}
	if _, err := store.Restore(archives, path); err != nil {
		return err
	}

	if err := Refound(path); err != nil {
		return err
	}

	return withDatabase(path, func(db *store.Store) error {
		return editDirectory(db, func(shards *directory.Directory) {
			if choice.Rejoin {
				return
			}
			// The shards of the new cluster find each other through --join, and not at the old addresses.
			shards.Family = listed.Family
			for i := range shards.Shards {
				shards.Shards[i].Members = nil
			}
		})
	})
}

// Refound makes a stopped node's database that of a later group of its shard, which takes the place of the old one. It
// does nothing in a cluster that has never added a shard.
func Refound(path string) error {
	return withDatabase(path, func(db *store.Store) error {
		return change(db, func(tx *store.Tx) error {
			if tx.Holding() == nil {
				return nil
			}
			holding := *tx.Holding()
			holding.Founded = max(holding.Founded+1, link.At(time.Now()))
			if holding.KeepsCatalogue() {
				// This database may lack changes that other shards have copied, so they all copy it anew.
				holding.Catalogue.Origin = holding.Founded
			} else {
				// Its copy may have keys that were revoked long ago, so the node is not ready until it has caught up.
				holding.HasCatalogue = false
			}
			return tx.PutHolding(holding)
		})
	})
}

func withDatabase(path string, use func(*store.Store) error) error {
	db, err := store.Open(path, slog.Default())
	if err != nil {
		return err
	}
	if err := use(db); err != nil {
		return errors.Join(err, db.Close())
	}
	return errors.Join(db.Sync(), db.Close())
}

// change runs a transaction outside any log.
func change(db *store.Store, run func(*store.Tx) error) error {
	state, err := db.State()
	if err != nil {
		return err
	}
	_, err = db.Update(state.AppliedIndex, func(tx *store.Tx) error {
		if err := run(tx); err != nil {
			return err
		}
		return tx.NumberCatalogueChanges()
	})
	return err
}

// editDirectory also ends the hold that the backup itself had put on the moves.
func editDirectory(db *store.Store, edit func(*directory.Directory)) error {
	return change(db, func(tx *store.Tx) error {
		shards, err := tx.Directory()
		if err != nil {
			return err
		}
		shards.HeldUntil = 0
		edit(shards)
		return tx.PutDirectory(shards)
	})
}
