// Package durable makes changes to the names in a folder outlast a power cut.
package durable

import (
	"errors"
	"os"
)

// SyncFolder makes the files that have been created, renamed or removed in a folder stay so after a power cut. Syncing a file
// only does that for its content.
func SyncFolder(path string) error {
	opened, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(opened.Sync(), opened.Close())
}
