// Package spoil damages files in place, as a bad disk would. A process that has them open sees the change.
package spoil

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// PageBytes is the size of a page, in the database and in the Raft log.
const PageBytes = 4096

// ErrNotFound means that a file does not have the text that was to be damaged.
var ErrNotFound = errors.New("the text is not in the file")

// change lets harm write to a file, whose content it gets too.
func change(path string, harm func(file *os.File, content []byte) error) error {
	content, err := os.ReadFile(filepath.Clean(path))
	if err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Clean(path), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(harm(file, content), file.Close())
}

// atEach calls harm with the offset of each copy of a text.
func atEach(path, text string, harm func(file *os.File, offset int64) error) error {
	return change(path, func(file *os.File, content []byte) error {
		if !bytes.Contains(content, []byte(text)) {
			return fmt.Errorf("%s: %q: %w", path, text, ErrNotFound)
		}
		for start := 0; ; {
			distance := bytes.Index(content[start:], []byte(text))
			if distance < 0 {
				return nil
			}
			if err := harm(file, int64(start+distance)); err != nil {
				return err
			}
			start += distance + len(text)
		}
	})
}

// Text flips the lowest bit of the last byte, in each copy of a text.
func Text(path, text string) error {
	last := len(text) - 1
	return atEach(path, text, func(file *os.File, offset int64) error {
		_, err := file.WriteAt([]byte{text[last] ^ 1}, offset+int64(last))
		return err
	})
}

// PagesWith zeroes each page that has a text.
func PagesWith(path, text string) error {
	return atEach(path, text, func(file *os.File, offset int64) error {
		return zeroPage(file, offset/PageBytes)
	})
}

func zeroPage(file *os.File, page int64) error {
	_, err := file.WriteAt(make([]byte, PageBytes), page*PageBytes)
	return err
}

// Pages zeroes up to count pages at random.
func Pages(path string, random *rand.Rand, count int) error {
	return change(path, func(file *os.File, content []byte) error {
		for range count {
			if err := zeroPage(file, random.Int64N(int64(max(1, len(content)/PageBytes)))); err != nil {
				return err
			}
		}
		return nil
	})
}

// Bits flips up to count bits at random.
func Bits(path string, random *rand.Rand, count int) error {
	return change(path, func(file *os.File, content []byte) error {
		for range min(count, len(content)) {
			offset := random.IntN(len(content))
			flipped := content[offset] ^ 1<<random.IntN(8)
			if _, err := file.WriteAt([]byte{flipped}, int64(offset)); err != nil {
				return err
			}
		}
		return nil
	})
}
