package backups

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"

	"github.com/skiff/skiff/internal/support/durable"
	"github.com/skiff/skiff/internal/support/lists"
)

// A backup has private targets, so only the node's user may read it.
const (
	folderMode = 0o700
	fileMode   = 0o600
)

// folder is a Place on this machine, or one that is mounted here.
type folder string

func folderAt(path string) (Place, error) {
	absolute, err := filepath.Abs(path)
	return folder(absolute), err
}

func (f folder) String() string {
	return string(f)
}

func (f folder) pathOf(name string) string {
	return filepath.Join(string(f), name)
}

func (f folder) prepare() error {
	pending, err := f.begin("skiff-probe")
	if err == nil {
		return pending.Cleanup()
	}
	// Any other failure, such as a full disk or a file server that is down, may pass by itself.
	for _, mistake := range []error{fs.ErrPermission, fs.ErrNotExist, fs.ErrExist, syscall.ENOTDIR, syscall.EROFS} {
		if errors.Is(err, mistake) {
			return err
		}
	}
	return nil
}

// begin makes a hidden file, whose name is a dot, the given name and some digits.
func (f folder) begin(name string) (*renameio.PendingFile, error) {
	if err := os.MkdirAll(string(f), folderMode); err != nil {
		return nil, err
	}
	return renameio.NewPendingFile(f.pathOf(name), renameio.WithTempDir(string(f)), renameio.WithPermissions(fileMode))
}

func (f folder) put(_ context.Context, name string, content io.Reader, _ int64) error {
	pending, err := f.begin(name)
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }() // The next backup removes what this can't.

	if _, err := io.Copy(pending, content); err != nil {
		return err
	}
	if err := pending.CloseAtomicallyReplace(); err != nil {
		return err
	}
	// A power cut could otherwise keep the removal of the old backups, and lose the new one.
	return durable.SyncFolder(string(f))
}

func (f folder) open(_ context.Context, name string) (io.ReadSeekCloser, error) {
	return os.Open(f.pathOf(name))
}

func (f folder) list(context.Context) ([]string, error) {
	entries, err := os.ReadDir(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return lists.Convert(entries, fs.DirEntry.Name), err
}

func (f folder) remove(_ context.Context, name string) error {
	return os.Remove(f.pathOf(name))
}

func (f folder) removeUnfinished(ctx context.Context, prefix string) error {
	names, err := f.list(ctx)
	if err != nil {
		return err
	}
	for _, name := range names {
		if !strings.HasPrefix(name, "."+prefix) {
			continue
		}
		if err := f.remove(ctx, name); err != nil {
			return err
		}
	}
	return nil
}
