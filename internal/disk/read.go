package disk

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// MaxSettingsSize bounds the files that are read whole: settings, rules and notes.
const MaxSettingsSize = 16 << 20

// ErrNotRegular means that a path is a folder, pipe, socket or device.
var ErrNotRegular = errors.New("not a regular file")

// Stat is what git's index records to tell that a file is unchanged.
type Stat struct {
	Mode              fs.FileMode
	Dev, Ino          uint32
	UID, GID          uint32
	Links             uint32
	Size              int64
	Modified, Changed int64 // nanoseconds since 1970
}

// Same reports whether both describe one version of one file.
func (s Stat) Same(other Stat) bool {
	return s.Modified == other.Modified && s.Changed == other.Changed && s.Ino == other.Ino &&
		uint32(s.Size) == uint32(other.Size) // the index keeps 32 bits
}

// SettledBy reports whether any write after t must change the file's timestamps.
func (s Stat) SettledBy(t time.Time) bool {
	tick := 15 * time.Millisecond
	if s.Modified%int64(10*time.Millisecond) == 0 { // FAT, exFAT and HFS+ keep coarse times
		tick = 2 * time.Second
	}
	return max(s.Changed, min(s.Modified, t.UnixNano())) < t.Add(-tick).UnixNano()
}

// Entry is a name in a folder. Err is set when it could not be examined.
type Entry struct {
	Name string
	Stat Stat
	Err  error
}

// List returns a folder's entries, unsorted.
func List(dir string) ([]Entry, error) { return AppendList(nil, dir) }

// Exists reports whether anything, even a dangling symlink, has that name.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Absent reports whether err means that there is no such file.
func Absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Reason returns why a file operation failed, without the path.
func Reason(err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	} else if errors.Is(err, ErrNotRegular) {
		return ErrNotRegular.Error()
	}
	return err.Error()
}

// ReadOptional reads a small regular file. A missing one gives nil.
func ReadOptional(path string) ([]byte, error) {
	file, stat, err := openFollowing(path)
	if Absent(err) || path == os.DevNull { // the usual way to say "no file"
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	if stat.Size > MaxSettingsSize {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB; make it smaller", path, MaxSettingsSize>>20)
	}
	data := make([]byte, stat.Size)
	n, err := file.ReadAt(data, 0)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:n], err
}
