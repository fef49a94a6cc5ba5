// Package datadir names the files of a node's data folder, and reads and writes the small ones. Its lock keeps a second
// process out of a folder that is in use.
package datadir

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"github.com/skiff/skiff/internal/support/durable"
	"github.com/skiff/skiff/internal/support/textfile"
)

// Dir is the path of a data folder.
type Dir string

// The folders that are used unless --data names another.
const (
	// Default is the folder of `skiff serve`.
	Default Dir = "./skiff-data"
	// Dev is the folder of `skiff dev`.
	Dev Dir = "./skiff-dev"
	// System is the folder of the systemd service and of the container.
	System Dir = "/var/lib/skiff"
)

// Note is the name of a small file that only the folder's owner may read.
type Note string

// The notes of a data folder.
const (
	// Secret holds the cluster secret. It is there only if the node made the secret itself.
	Secret Note = "secret"
	// AdminKey holds the first admin key. It is there only if the node made the key itself.
	AdminKey Note = "admin.key"
	// OperatorToken holds the token with which commands that are run on this machine manage the cluster.
	OperatorToken Note = "operator.token"
	// Servers holds the web addresses at which those commands find the node, separated by commas.
	Servers Note = "servers"
	// Certificate holds the path of the web port's certificate, so that those commands can trust it.
	Certificate Note = "certificate"
	// SelfSigned holds that certificate, without its key, if the node has made it itself.
	SelfSigned Note = "self-signed.pem"
)

const (
	// Only their owner may use the folder and its notes.
	folderMode = 0o700
	noteMode   = 0o600

	lockFile = "lock"
	// lockWait is how long Lock waits for a folder that is held. That outlasts the moment for which InUse holds it, and
	// the exit of a process that has just been killed.
	lockWait         = 500 * time.Millisecond
	lockPollInterval = 20 * time.Millisecond
)

// Path returns the path of a file in the folder.
func (d Dir) Path(name Note) string {
	return filepath.Join(string(d), string(name))
}

// Database returns the path of the SQLite replica.
func (d Dir) Database() string {
	return d.Path("skiff.db")
}

// RaftLog returns the path of the Raft log, which also holds the node's identity.
func (d Dir) RaftLog() string {
	return d.Path("raft.db")
}

// UnsentVisits returns the path of the visit counts that a node could not send before it stopped.
func (d Dir) UnsentVisits() string {
	return d.Path("visits.unsent")
}

// Lock creates the folder if need be, and claims it until unlock is called or the process ends.
func (d Dir) Lock() (unlock func() error, err error) {
	if err := os.MkdirAll(string(d), folderMode); err != nil {
		return nil, fmt.Errorf("make data folder: %w", err)
	}

	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	lock := flock.New(d.Path(lockFile))
	_, err = lock.TryLockContext(ctx, lockPollInterval)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf(
			"the data folder %s is in use by another skiff process: stop that, or choose another --data", d)
	}
	if err != nil {
		return nil, fmt.Errorf("lock data folder: %w", err)
	}
	return lock.Unlock, nil
}

// InUse reports whether a process holds the folder. It is false for a folder that is missing or can't be read.
func (d Dir) InUse() bool {
	// Opening the file only for reading keeps it from being created.
	lock := flock.New(d.Path(lockFile), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	acquired, err := lock.TryRLock()
	if err != nil {
		return false
	}
	return !acquired
}

// Read returns a note's content, or "" if there is no such note.
func (d Dir) Read(note Note) (string, error) {
	text, err := textfile.Read(d.Path(note))
	if errors.Is(err, os.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(text), nil
}

// Write replaces a note, whole or not at all. A note that holds the line already is left alone, so that the call
// succeeds even if the disk is full.
func (d Dir) Write(note Note, line string) error {
	current, err := d.Read(note)
	if err == nil && current == line {
		return nil
	}

	path := d.Path(note)
	err = renameio.WriteFile(path, []byte(line+"\n"), noteMode,
		renameio.WithTempDir(string(d)),
		renameio.WithStaticPermissions(noteMode))
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	// The Raft log goes on to record the secret's hash, and a power cut must not leave it without the secret.
	return durable.SyncFolder(string(d))
}

// ReadOrMake returns a note's content. If the note is missing or empty, it first writes what generate returns.
func (d Dir) ReadOrMake(note Note, generate func() string) (string, error) {
	line, err := d.Read(note)
	if err != nil {
		return "", err
	}
	if line != "" {
		return line, nil
	}

	line = generate()
	if err := d.Write(note, line); err != nil {
		return "", err
	}
	return line, nil
}

// FreeBytes returns the space that is left on the folder's file system.
func (d Dir) FreeBytes() (uint64, error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(string(d), &stat); err != nil {
		return 0, err
	}
	return stat.Bavail * uint64(stat.Bsize), nil
}
