// Package disk holds the file operations whose details matter: durable writes,
// kernel locks, and reading folders that change underfoot.
package disk

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"
)

// TempPrefix starts the name of every temporary file of ours. Backups pass over such files.
const TempPrefix = ".openclaw-tmp-"

// WriteFile replaces path atomically and durably. An existing file keeps its mode and
// owner, and a symlink is written through; perm applies to a new file.
func WriteFile(path string, data []byte, perm fs.FileMode) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	old, statErr := os.Stat(path)
	if statErr == nil {
		perm = old.Mode().Perm()
	}
	temp, err := WriteTemp(filepath.Dir(path), perm, Bytes(data))
	if err != nil {
		return err
	}
	OwnLike(temp, path)
	return Publish(temp, path)
}

// WriteFrom durably puts what fill writes at path, in place of whatever is there.
func WriteFrom(path string, perm fs.FileMode, fill func(io.Writer) error) error {
	temp, err := WriteTemp(filepath.Dir(path), perm, fill)
	if err != nil {
		return err
	}
	return Publish(temp, path)
}

// WriteNew is WriteFrom, but fails with fs.ErrExist rather than replace anything.
func WriteNew(path string, perm fs.FileMode, fill func(io.Writer) error) error {
	temp, err := WriteTemp(filepath.Dir(path), perm, fill)
	if err != nil {
		return err
	}
	defer os.Remove(temp)
	if os.Link(temp, path) == nil {
		return SyncDir(filepath.Dir(path))
	} else if Exists(path) {
		return &fs.PathError{Op: "create", Path: path, Err: fs.ErrExist}
	}
	return Publish(temp, path) // this file system has no hard links
}

// Copy durably copies a regular file with its permissions, or a symlink as a link.
func Copy(from, to string) error {
	if link, err := os.Readlink(from); err == nil {
		return copyLink(link, to)
	}
	file, stat, err := Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	return WriteFrom(to, stat.Mode.Perm(), From(file))
}

func copyLink(target, to string) error {
	if err := MakeDirs(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	if err := os.Symlink(target, to); err != nil {
		return err
	}
	Adopt(to)
	return SyncDir(filepath.Dir(to))
}

// Create makes a new file for the owner of its folder, failing if the name is taken.
func Create(path string, perm fs.FileMode) (*os.File, error) {
	file, err := CreateAsSelf(path, perm)
	if err == nil {
		Adopt(path)
	}
	return file, err
}

// MakeDirs is os.MkdirAll, with each new folder made for the owner of the one above.
func MakeDirs(dir string, perm fs.FileMode) error {
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		return nil
	}
	if parent := filepath.Dir(dir); parent != dir {
		if err := MakeDirs(parent, perm); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(dir, perm); err != nil {
		return err
	}
	Adopt(dir)
	return nil
}

// MoveTree renames a folder or, across file systems, copies it.
func MoveTree(from, to string) error {
	if Rename(from, to) == nil {
		return nil
	}
	return os.CopyFS(to, os.DirFS(from))
}

// Bytes returns a fill function that writes data.
func Bytes(data []byte) func(io.Writer) error { return From(bytes.NewReader(data)) }

// From returns a fill function that copies r.
func From(r io.Reader) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.Copy(w, r)
		return err
	}
}

// WriteTemp writes and syncs a new temporary file in dir, and returns its path.
func WriteTemp(dir string, perm fs.FileMode, fill func(io.Writer) error) (string, error) {
	if err := MakeDirs(dir, 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(dir, TempPrefix+"*")
	if err != nil {
		return "", err
	}
	Adopt(file.Name())
	_ = file.Chmod(perm) // FAT and some network mounts have no modes
	if err := errors.Join(fill(file), SyncClose(file)); err != nil {
		_ = os.Remove(file.Name())
		return "", err
	}
	return file.Name(), nil
}

// Publish renames a synced file into place and makes the rename durable.
func Publish(temp, path string) error {
	if err := Rename(temp, path); err != nil {
		_ = os.Remove(temp)
		return err
	}
	return SyncDir(filepath.Dir(path))
}

// SyncClose flushes file to the device and closes it.
func SyncClose(file *os.File) error { return errors.Join(file.Sync(), file.Close()) }

// WriteJSON stores value durably in a private file.
func WriteJSON[T any](path string, value T) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return WriteFile(path, append(data, '\n'), 0o600)
}

// CacheJSON stores a value that may be lost in a power cut. The caller must be its only writer.
func CacheJSON[T any](path string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		return err
	}
	Adopt(path + ".new")
	return Rename(path+".new", path)
}

// ReadJSON reads what WriteJSON wrote. A missing file gives the zero value.
func ReadJSON[T any](path string) (T, error) {
	var value T
	data, err := ReadOptional(path)
	if err != nil || data == nil {
		return value, err
	}
	if err := json.Unmarshal(data, &value); err != nil {
		var zero T
		return zero, &fs.PathError{Op: "parse", Path: path, Err: err}
	}
	return value, nil
}

// Lock takes a kernel lock on path, waiting its turn. The lock dies with the process.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := MakeDirs(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, err
	}
	Adopt(path)
	return func() { _ = lock.Close() }, nil
}

// Unused returns path, or path with a counter before suffix, such that nothing has that name.
func Unused(stem, suffix string) string {
	path := stem + suffix
	for n := 2; Exists(path); n++ {
		path = stem + "-" + strconv.Itoa(n) + suffix
	}
	return path
}

// Stamp is the present time as part of a file name.
func Stamp() string { return time.Now().Format("20060102-150405") }

// AdoptPath is Adopt for a path below root, and for each folder on the way to it.
func AdoptPath(root, name string) {
	if dir := filepath.Dir(name); dir != name && dir != "." {
		AdoptPath(root, dir)
	}
	if stat, err := Lstat(filepath.Join(root, name)); err == nil && stat.UID == 0 {
		Adopt(filepath.Join(root, name))
	}
}
