package disk

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

// AppendList adds a folder's entries, unsorted.
func AppendList(entries []Entry, dir string) ([]Entry, error) {
	listed, err := os.ReadDir(dir)
	for _, entry := range listed {
		// A listing's own sizes and times lag behind a file that is open for writing.
		stat, err := Lstat(dir + `\` + entry.Name())
		entries = append(entries, Entry{entry.Name(), stat, err})
	}
	return entries, err
}

// Lstat examines path without following a symlink.
func Lstat(path string) (Stat, error) { return examine(path, os.Lstat) }

func examine(path string, stat func(string) (fs.FileInfo, error)) (Stat, error) {
	converted, err := convert(stat(path))
	converted.Mode = PlainMode(converted.Mode, func() bool {
		_, err := os.Readlink(path)
		return err == nil
	})
	return converted, err
}

// Fstat examines an open file.
func Fstat(file *os.File) (Stat, error) { return convert(file.Stat()) }

func convert(info fs.FileInfo, err error) (Stat, error) {
	if err != nil {
		return Stat{}, err
	}
	modified := info.ModTime().UnixNano()
	return Stat{Mode: info.Mode(), Size: info.Size(), Modified: modified, Changed: modified}, nil
}

// Reader is a regular file that is open for reading.
type Reader = os.File

// Open opens a regular file for reading, and does not follow a symlink.
func Open(path string) (*Reader, Stat, error) { return openRegular(path, os.Lstat) }

func openFollowing(path string) (*Reader, Stat, error) { return openRegular(path, os.Stat) }

func openRegular(path string, look func(string) (fs.FileInfo, error)) (*Reader, Stat, error) {
	stat, err := examine(path, look)
	if err == nil && !stat.Mode.IsRegular() {
		err = &fs.PathError{Op: "read", Path: path, Err: ErrNotRegular}
	}
	if err != nil {
		return nil, Stat{}, err
	}
	file, err := os.Open(path)
	return file, stat, err
}

// CreateAsSelf makes a new file, failing if the name is taken.
func CreateAsSelf(path string, perm fs.FileMode) (*os.File, error) {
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
