package damage

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/skiff/skiff/internal/support/durable"
)

// asideInfix is followed by the time, which ends in Z.
const asideInfix = ".damaged-"

// SetAside renames a damaged file, so that a new one can take its place, and gives its new path. Nothing ever deletes it,
// as it may hold something that no other copy has. The files whose names add one of the suffixes to its name go with it.
func SetAside(path string, suffixes ...string) (string, error) {
	aside := path + asideInfix + time.Now().UTC().Format("20060102T150405.000Z")
	for _, suffix := range append([]string{""}, suffixes...) {
		err := os.Rename(path+suffix, aside+suffix)
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return "", fmt.Errorf("set a damaged file aside: %w", err)
		}
	}
	return aside, durable.SyncFolder(filepath.Dir(path))
}

// CountAside counts the files that have been set aside in a folder, without those that went with another.
func CountAside(folder string) int {
	// A folder that can't be read has none that anybody could delete.
	files, _ := os.ReadDir(folder)
	count := 0
	for _, file := range files {
		if strings.Contains(file.Name(), asideInfix) && strings.HasSuffix(file.Name(), "Z") {
			count++
		}
	}
	return count
}
