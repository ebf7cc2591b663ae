package disk

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

// List returns a folder's entries, unsorted.
func List(dir string) ([]Entry, error) {
	listed, err := os.ReadDir(dir)
	entries := make([]Entry, len(listed))
	for i, entry := range listed {
		entries[i].Name = entry.Name()
		// A listing's own sizes and times lag behind a file that is open for writing.
		entries[i].Stat, entries[i].Err = Lstat(dir + `\` + entry.Name())
	}
	return entries, err
}

// Lstat examines path without following a symlink.
func Lstat(path string) (Stat, error) { return convert(os.Lstat(path)) }

// Fstat examines an open file.
func Fstat(file *os.File) (Stat, error) { return convert(file.Stat()) }

func convert(info fs.FileInfo, err error) (Stat, error) {
	if err != nil {
		return Stat{}, err
	}
	modified := info.ModTime().UnixNano()
	return Stat{Mode: info.Mode(), Size: info.Size(), Modified: modified, Changed: modified}, nil
}

// Open opens a regular file for reading.
func Open(path string) (*os.File, Stat, error) {
	stat, err := Lstat(path)
	if err == nil && !stat.Mode.IsRegular() {
		err = ErrNotRegular
	}
	if err != nil {
		return nil, Stat{}, err
	}
	file, err := os.Open(path)
	return file, stat, err
}

// Create makes a new file, failing if the name is taken.
func Create(path string, perm fs.FileMode) (*os.File, error) {
	// Without the write bit Windows would refuse to replace the file later.
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, perm|0o200)
}

// SyncDir does nothing: Windows cannot sync a folder, and NTFS journals renames.
func SyncDir(string) error { return nil }

// Rename moves a file over another, waiting briefly for a reader or virus scanner to let go.
func Rename(from, to string) error {
	for wait := 10 * time.Millisecond; ; wait *= 2 {
		err := os.Rename(from, to)
		busy := errors.Is(err, windows.ERROR_ACCESS_DENIED) || errors.Is(err, windows.ERROR_SHARING_VIOLATION)
		if !busy || wait > time.Second {
			return err
		}
		time.Sleep(wait)
	}
}

func keepOwner(string, fs.FileInfo) {}
