//go:build !linux

package disk

import (
	"io/fs"
	"os"
	"path/filepath"
)

// SyncTree makes everything under dir durable.
func SyncTree(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return SyncDir(path)
		case !entry.Type().IsRegular():
			return nil
		}
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if os.IsPermission(err) { // read-only: a pack, which was synced when written
			return nil
		} else if err != nil {
			return err
		}
		return SyncClose(file)
	})
}

// SyncAlong does nothing where each file has to be synced by itself.
func SyncAlong(string) (stop func() error) { return func() error { return nil } }
