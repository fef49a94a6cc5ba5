package backups

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/skiff/skiff/internal/store/archive"
	"github.com/skiff/skiff/internal/support/pace"
)

var errDiskLow = errors.New("the disk of the node's data is nearly full")

// backUp stores one backup and checks it, and gives its size. It leaves none behind that has failed its check.
func (s *Scheduler) backUp(ctx context.Context, name fileName) (int64, error) {
	// Copying the database is costly, and of no use while the place is down.
	if _, err := backupsIn(ctx, s.place); err != nil {
		return 0, err
	}
	// Not every key may list a bucket's uploads, and a backup matters more than their space.
	if err := s.place.removeUnfinished(ctx, name.prefix()); err != nil {
		s.config.Logger.Warn("could not look for unfinished backups", "error", err)
	}

	if err := s.removeUnchecked(ctx, name); err != nil {
		return 0, fmt.Errorf("remove unchecked backups: %w", err)
	}

	// The mark stays if this node dies, so that neither a restore nor the pruning takes the backup for a good one.
	mark := name.String() + uncheckedMark
	if err := s.place.put(ctx, mark, strings.NewReader(""), 0); err != nil {
		return 0, fmt.Errorf("store %s: %w", mark, err)
	}
	size, err := s.store(ctx, name.String())
	if err != nil {
		return 0, errors.Join(err, s.removeUnchecked(ctx, name))
	}
	if err := s.check(ctx, name.String()); err != nil {
		return 0, errors.Join(fmt.Errorf("check %s: %w", name, err), s.removeUnchecked(ctx, name))
	}
	return size, s.place.remove(ctx, mark)
}

// removeUnchecked deletes each backup of the same cluster that still has its mark, and then the mark.
func (s *Scheduler) removeUnchecked(ctx context.Context, own fileName) error {
	names, err := s.place.list(ctx)
	if err != nil {
		return err
	}
	for _, name := range names {
		backup, isMark := strings.CutSuffix(name, uncheckedMark)
		if !isMark || !strings.HasPrefix(name, own.prefix()) {
			continue
		}
		if slices.Contains(names, backup) {
			if err := s.place.remove(ctx, backup); err != nil {
				return err
			}
		}
		if err := s.place.remove(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

func (s *Scheduler) store(ctx context.Context, name string) (int64, error) {
	made, err := s.config.Source.Make(ctx)
	if err != nil {
		return 0, err
	}
	defer made.Close()

	copying := s.startGuard(ctx)
	defer copying.end()
	content := bufio.NewReader(guardedReader{guard: copying, from: made})
	size, err := archive.PeekSize(content)
	if err != nil {
		return 0, err
	}
	if err := s.place.put(copying.ctx, name, content, size); err != nil {
		return 0, fmt.Errorf("store %s: %w", name, err)
	}
	return size, nil
}

// check reads the backup from the place, as a restore would.
func (s *Scheduler) check(ctx context.Context, name string) error {
	copying := s.startGuard(ctx)
	defer copying.end()
	stored, err := s.place.open(copying.ctx, name)
	if err != nil {
		return err
	}
	defer stored.Close()
	return s.config.Source.Check(ctx, guardedReader{guard: copying, from: stored})
}

// prune deletes the cluster's oldest backups beyond the number to keep. The new one stays, whatever times the others claim.
func (s *Scheduler) prune(ctx context.Context, checked fileName) error {
	found, err := backupsIn(ctx, s.place)
	if err != nil {
		return err
	}
	others := slices.DeleteFunc(found, func(name fileName) bool {
		return name.cluster != checked.cluster || name.String() == checked.String()
	})
	othersToKeep := s.config.Settings.Keep - 1
	for _, name := range others[:max(0, len(others)-othersToKeep)] {
		if err := s.place.remove(ctx, name.String()); err != nil {
			return err
		}
	}
	return nil
}

// stallTimeout is for a storage that has stopped in the middle of a copy. It would otherwise keep the duty for ever.
const stallTimeout = 10 * time.Minute

// guard ends a long copy when its node stops, when it stalls, and before it fills the disk that the replica needs.
type guard struct {
	ctx      context.Context
	cancel   func()
	watchdog *time.Timer
	hasRoom  func() bool
	pacer    pace.Pacer
}

func (s *Scheduler) startGuard(ctx context.Context) *guard {
	ctx, cancel := context.WithCancel(ctx)
	return &guard{ctx: ctx, cancel: cancel, watchdog: time.AfterFunc(stallTimeout, cancel), hasRoom: s.config.Source.HasRoom}
}

func (g *guard) end() {
	g.watchdog.Stop()
	g.cancel()
}

type guardedReader struct {
	*guard
	from io.Reader
}

func (g guardedReader) Read(buffer []byte) (int, error) {
	if err := g.ctx.Err(); err != nil {
		return 0, err
	}
	if !g.hasRoom() {
		return 0, errDiskLow
	}
	g.pacer.Yield()
	g.watchdog.Reset(stallTimeout)
	return g.from.Read(buffer)
}
