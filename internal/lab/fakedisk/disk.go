// Package fakedisk is a FUSE file system that takes the place of one folder, and can lose power, stall or fail.
//
// It promises no more than POSIX does. A file's content is durable once that file is synced, and its name once the folder is. It
// keeps all in memory, and has no folders within.
package fakedisk

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
)

// names leads from a name in the folder to its file.
type names map[string]*content

// Disk is a mounted folder.
type Disk struct {
	path   string
	server *fuse.Server

	// stall is held while the disk stalls. Each write and each sync passes through it.
	stall sync.RWMutex

	// mu guards the fields below, and the content of every file.
	mu sync.Mutex
	// history has the names as they were at the folder's last sync, and after each change since. The last is the present.
	history   []names
	syncsFail bool
}

// Mount puts a disk over a folder that no process is using. It begins with that folder's files, all synced.
func Mount(path string) (*Disk, error) {
	present, err := readFolder(path)
	if err != nil {
		return nil, err
	}
	d := &Disk{path: path, history: []names{present}}
	// Nothing changes a file behind the kernel's back, so it may remember all.
	cacheTime := time.Hour
	options := &fs.Options{
		MountOptions: fuse.MountOptions{DirectMount: true, Name: "fakedisk", DisableXAttrs: true},
		EntryTimeout: &cacheTime,
		AttrTimeout:  &cacheTime,
	}
	d.server, err = fs.Mount(path, &folderNode{disk: d}, options)
	if err != nil {
		return nil, fmt.Errorf("mount a FUSE file system (that takes /dev/fuse, and root or fusermount): %w", err)
	}
	return d, nil
}

func readFolder(path string) (names, error) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	present := names{}
	for _, entry := range entries {
		synced, err := os.ReadFile(filepath.Join(path, entry.Name()))
		if err != nil {
			return nil, err
		}
		present[entry.Name()] = newContent(synced)
	}
	return present, nil
}

func (d *Disk) present() names {
	return d.history[len(d.history)-1]
}

func (d *Disk) changeNames(change func(names)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	next := maps.Clone(d.present())
	change(next)
	d.history = append(d.history, next)
}

// Stall makes every write and sync wait, until the function that it returns is called.
func (d *Disk) Stall() (resume func()) {
	d.stall.Lock()
	return sync.OnceFunc(d.stall.Unlock)
}

func (d *Disk) awaitNoStall() {
	d.stall.RLock()
	defer d.stall.RUnlock()
}

// FailSyncs makes every sync from now on fail, and keep nothing. Writes still seem to succeed.
func (d *Disk) FailSyncs() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.syncsFail = true
}

func (d *Disk) sync(makeDurable func()) syscall.Errno {
	d.awaitNoStall()
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.syncsFail {
		return syscall.EIO
	}
	makeDurable()
	return fs.OK
}

// CutPower unmounts the disk, and leaves in the folder what would have survived. Each sector that was not synced does so by that
// chance, and the changes to names survive up to some point. The processes that used the disk must have ended.
func (d *Disk) CutPower(random *rand.Rand, chance float64) error {
	if err := d.server.Unmount(); err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	survives := func() bool { return random.Float64() < chance }

	changes := 0
	for changes+1 < len(d.history) && survives() {
		changes++
	}
	left := d.history[changes]

	if err := errors.Join(os.RemoveAll(d.path), os.Mkdir(d.path, 0o700)); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(left)) {
		if err := os.WriteFile(filepath.Join(d.path, name), left[name].afterCut(survives), 0o600); err != nil {
			return err
		}
	}
	return nil
}
