package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/internal/damage"
	"github.com/skiff/skiff/internal/node/datadir"
	"github.com/skiff/skiff/internal/shard/backup"
	"github.com/skiff/skiff/internal/store"
	"github.com/skiff/skiff/internal/store/archive"
)

// Restore lays a backup into a data folder that holds no node. The node that starts there begins a new cluster, or a new
// group of the shard that was chosen.
func Restore(file io.ReadSeeker, dir datadir.Dir, choice backup.Choice) (backup.Restored, error) {
	if err := checkEmpty(dir); err != nil {
		return backup.Restored{}, err
	}

	// Reading the backup more than once means that a damaged one leaves not even a folder behind.
	checkChoice := func(whole io.Reader) error { return backup.Check(whole, choice) }
	for _, check := range []func(io.Reader) error{checkWhole, checkChoice} {
		if err := check(file); err != nil {
			return backup.Restored{}, err
		}
		if _, err := file.Seek(0, io.SeekStart); err != nil {
			return backup.Restored{}, err
		}
	}

	unlock, err := dir.Lock()
	if err != nil {
		return backup.Restored{}, err
	}
	restored, err := restoreLocked(file, dir, choice)
	return restored, errors.Join(err, unlock())
}

func checkWhole(file io.Reader) error {
	if err := archive.Unpack(io.Discard, file); err != nil {
		return err
	}
	if extra, _ := file.Read(make([]byte, 1)); extra > 0 {
		return fmt.Errorf("%w: more follows its end", archive.ErrDamaged)
	}
	return nil
}

func restoreLocked(file io.ReadSeeker, dir datadir.Dir, choice backup.Choice) (backup.Restored, error) {
	// A node may have started in the folder while the backup was being checked.
	if err := checkEmpty(dir); err != nil {
		return backup.Restored{}, err
	}
	restored, err := backup.Restore(file, dir.Database(), choice)
	if err != nil {
		return backup.Restored{}, err
	}
	return restored, markToForceNew(dir, restored.State)
}

func markToForceNew(dir datadir.Dir, state store.State) error {
	if state.Holding == nil {
		return cluster.MarkToForceNewCluster(dir.RaftLog())
	}
	return cluster.MarkToForceNewShard(dir.RaftLog(), state.Holding.Shard)
}

func checkEmpty(dir datadir.Dir) error {
	for _, path := range []string{dir.Database(), dir.RaftLog()} {
		if _, err := os.Stat(path); err == nil {
			return fmt.Errorf("%s already holds a node's data: move that aside, or choose another --data", dir)
		}
	}
	return nil
}

// Survivor is what a stopped node holds.
type Survivor struct {
	store.State
	cluster.LogTail
	// DatabaseDamage is the first thing that is wrong with the database, if any.
	DatabaseDamage string
}

// Recover makes a stopped node begin a new cluster with what it holds, if confirm agrees to that.
func Recover(dir datadir.Dir, confirm func(Survivor) error) error {
	if _, err := os.Stat(dir.Database()); err != nil {
		return fmt.Errorf("%s holds no node's data; name the survivor's folder with --data", dir)
	}
	if dir.InUse() {
		return fmt.Errorf("the node in %s is running: stop it first", dir)
	}
	unlock, err := dir.Lock()
	if err != nil {
		return err
	}
	err = recoverLocked(dir, confirm)
	return errors.Join(err, unlock())
}

func recoverLocked(dir datadir.Dir, confirm func(Survivor) error) error {
	state, err := readState(dir)
	if err != nil {
		return err
	}
	if state.AppliedIndex == 0 {
		return fmt.Errorf("the node in %s never held any of a cluster's data; choose another survivor, or restore a backup", dir)
	}
	tail, err := cluster.InspectLog(dir.RaftLog(), state.AppliedIndex)
	if err != nil {
		return err
	}
	survivor := Survivor{State: state, LogTail: tail}
	err = store.CheckFile(context.Background(), dir.Database())
	if err != nil && !damage.Is(err) {
		return err
	}
	if err != nil {
		survivor.DatabaseDamage = err.Error()
	}
	if err := confirm(survivor); err != nil {
		return err
	}

	// The mark comes first. A database that has been changed must never go back into its old group.
	if err := markToForceNew(dir, state); err != nil {
		return err
	}
	if state.Holding == nil {
		return nil
	}
	return backup.Refound(dir.Database())
}

func readState(dir datadir.Dir) (store.State, error) {
	db, err := store.Open(dir.Database(), slog.Default())
	if err != nil {
		return store.State{}, err
	}
	state, err := db.State()
	return state, errors.Join(err, db.Close())
}
