package store

import (
	"context"
	"errors"

	"github.com/skiff/skiff/internal/damage"
	"github.com/skiff/skiff/internal/link"
)

const (
	// scrubStepRows takes about a millisecond, so that a redirect on the same core hardly notices.
	scrubStepRows = 500
	// maxStructureBytes is the largest database whose structure a scrub checks too. SQLite does that in one step, during
	// which the WAL can't be emptied. A copy or a backup gets that check at any size.
	maxStructureBytes = 1 << 30
)

// Scrub reads the whole database, so that damage is found where nobody else reads. It notes what it finds in Damage, and
// goes on. After each short step it calls rest, and it stops if that fails.
func (s *Store) Scrub(ctx context.Context, rest func() error) error {
	hasBrokenTree := false
	for name := ""; ; {
		next, exists, err := s.firstTreeFrom(name)
		if err != nil {
			return err
		}
		if !exists {
			return s.scrubStructure(ctx, hasBrokenTree, rest)
		}
		err = s.scrubTree(next.name, s.verifyRow, rest)
		if damage.Is(err) {
			hasBrokenTree = true
			err = s.describeBroken(&next, rest)
		}
		if err != nil {
			return err
		}
		name = next.nameAfter()
	}
}

// verifyRow gives no error, because the rows after a damaged one can be read all the same.
func (s *Store) verifyRow(t *tree, values driverRow, covered coverage) error {
	_ = s.memory.note(t.verify(values, covered))
	return nil
}

// scrubTree gives visit each row, and calls afterStep between two queries. A page that can't be read ends it with that damage.
func (s *Store) scrubTree(name string, visit func(*tree, driverRow, coverage) error, afterStep func() error) error {
	var after treeKey
	for {
		// Both are taken anew, because the database may have been migrated or replaced since the last step.
		covered := s.coverage()
		t, _, err := s.firstTreeFrom(name)
		if err != nil || t.name != name {
			return err
		}

		left := scrubStepRows * rowWeight
		last, err := s.eachRowAfter(&t, after, func(values driverRow) (bool, error) {
			left -= weightOf(values)
			return left <= 0, visit(&t, values, covered)
		})
		if err != nil {
			return err
		}
		if err := afterStep(); err != nil {
			return err
		}
		if last == nil {
			return nil
		}
		after = last
	}
}

// describeBroken says what a page that can't be read has cost. For links it names each one, from their index.
func (s *Store) describeBroken(t *tree, rest func() error) error {
	_ = s.memory.note(damage.Found("a part of %s can't be read", t.describe()))
	if t.name != "links" {
		return nil
	}

	var keys []link.Key
	gather := func(_ *tree, values driverRow, _ coverage) error {
		position, err := scanPosition(&values)
		keys = append(keys, position.Key)
		return err
	}
	tryGathered := func() error {
		for _, key := range keys {
			if err := s.tryLink(key); err != nil {
				return err
			}
		}
		keys = nil
		return rest()
	}
	err := s.scrubTree("links_by_creation", gather, tryGathered)
	if damage.Is(err) {
		return nil // The index has a turn of its own.
	}
	return err
}

func (s *Store) tryLink(key link.Key) error {
	_, _, err := s.Record(key)
	if errors.Is(err, errUnreadablePage) {
		_ = s.memory.note(damage.Found("the link %.200q can't be read", key))
	}
	if damage.Is(err) {
		return nil
	}
	return err
}

// scrubStructure needs to know whether a tree could not be read. That explains a failed check, and every read of it fails anyway.
func (s *Store) scrubStructure(ctx context.Context, hasBrokenTree bool, rest func() error) error {
	if size, _ := s.FileSizes(); size > maxStructureBytes {
		return nil
	}
	inspection, err := s.Inspect()
	if err != nil {
		return err
	}
	err = s.memory.note(inspection.conn.checkStructure(ctx))
	if damage.Is(err) && !hasBrokenTree {
		s.memory.mayLackRows.Store(true)
		_ = s.memory.note(errMayLackRows)
	}
	inspection.Close()
	if err != nil && !damage.Is(err) {
		return err
	}
	return rest()
}
