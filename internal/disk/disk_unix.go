//go:build unix

package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

var direntBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// AppendList adds a folder's entries, unsorted. It stats relative to the open folder,
// which spares the kernel a path lookup for each file.
func AppendList(entries []Entry, dir string) ([]Entry, error) {
	fd, err := open(dir, unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	buffer := direntBuffers.Get().(*[32 << 10]byte)
	defer direntBuffers.Put(buffer)
	names := make([]string, 0, 64)
	for {
		n, err := retry(func() (int, error) { return unix.ReadDirent(fd, buffer[:]) })
		if err != nil {
			return nil, &fs.PathError{Op: "read", Path: dir, Err: err}
		}
		if n <= 0 {
			break
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
	entries = slices.Grow(entries, len(names))
	for _, name := range names {
		stat, err := statAt(fd, name)
		entries = append(entries, Entry{name, stat, err})
	}
	return entries, nil
}

// Lstat examines path without following a symlink.
func Lstat(path string) (Stat, error) { return statAt(unix.AT_FDCWD, path) }

func statAt(dir int, name string) (Stat, error) {
	var raw unix.Stat_t
	_, err := retry(func() (int, error) { return 0, unix.Fstatat(dir, name, &raw, unix.AT_SYMLINK_NOFOLLOW) })
	return convert(&raw), err
}

// Fstat examines an open file.
func Fstat(file *os.File) (Stat, error) {
	var raw unix.Stat_t
	err := unix.Fstat(int(file.Fd()), &raw)
	return convert(&raw), err
}

func convert(raw *unix.Stat_t) Stat {
	mode := fs.FileMode(raw.Mode & 0o777)
	switch raw.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	case unix.S_IFLNK:
		mode |= fs.ModeSymlink
	default:
		mode |= fs.ModeIrregular
	}
	return Stat{
		Mode: mode, Dev: uint32(raw.Dev), Ino: uint32(raw.Ino), UID: raw.Uid, GID: raw.Gid, Links: uint32(raw.Nlink),
		Size: raw.Size, Modified: raw.Mtim.Nano(), Changed: raw.Ctim.Nano(),
	}
}

// Reader is a regular file that is open for reading. An os.File would try to join the
// poller, which costs as much as reading a small file.
type Reader struct {
	fd     int
	path   string
	offset int64
}

// Open opens a regular file for reading. It neither follows a symlink nor hangs on a FIFO
// that took the file's place since it was listed.
func Open(path string) (*Reader, Stat, error) { return openRegular(path, unix.O_NOFOLLOW) }

func openFollowing(path string) (*Reader, Stat, error) { return openRegular(path, 0) }

func openRegular(path string, flags int) (*Reader, Stat, error) {
	fd, err := open(path, unix.O_RDONLY|unix.O_NONBLOCK|flags, 0)
	if err != nil {
		return nil, Stat{}, err
	}
	var raw unix.Stat_t
	if err = unix.Fstat(fd, &raw); err == nil && raw.Mode&unix.S_IFMT != unix.S_IFREG {
		err = ErrNotRegular
	}
	if err != nil {
		_ = unix.Close(fd)
		return nil, Stat{}, &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return &Reader{fd: fd, path: path}, convert(&raw), nil
}

// ReadAt fills p from an offset.
func (r *Reader) ReadAt(p []byte, offset int64) (total int, _ error) {
	for total < len(p) {
		n, err := retry(func() (int, error) { return unix.Pread(r.fd, p[total:], offset+int64(total)) })
		if err != nil {
			return total, &fs.PathError{Op: "read", Path: r.path, Err: err}
		} else if n == 0 {
			return total, io.EOF
		}
		total += n
	}
	return total, nil
}

func (r *Reader) Read(p []byte) (int, error) {
	n, err := r.ReadAt(p, r.offset)
	r.offset += int64(n)
	return n, err
}

// Close releases the file.
func (r *Reader) Close() error {
	fd := r.fd
	r.fd = -1 // so that a second call cannot close someone else's file
	return unix.Close(fd)
}

// CreateAsSelf makes a new file, failing if the name is taken. It skips the poller set-up of
// os.OpenFile, which costs five system calls a file.
func CreateAsSelf(path string, perm fs.FileMode) (*os.File, error) {
	fd, err := open(path, unix.O_RDWR|unix.O_CREAT|unix.O_EXCL, uint32(perm))
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), path), nil
}

func open(path string, flags int, perm uint32) (int, error) {
	fd, err := retry(func() (int, error) { return unix.Open(path, flags|unix.O_CLOEXEC, perm) })
	if err != nil {
		return 0, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return fd, nil
}

// retry repeats a call that a signal interrupted, as happens on network and FUSE mounts.
func retry(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}

// SyncDir makes the names in dir durable.
func SyncDir(dir string) error {
	fd, err := open(dir, unix.O_RDONLY, 0)
	if err != nil {
		return err
	}
	err = SyncClose(os.NewFile(uintptr(fd), dir))
	if errors.Is(err, unix.EINVAL) || errors.Is(err, unix.ENOTSUP) { // some network mounts
		return nil
	}
	return err
}

// Rename moves a file over another.
func Rename(from, to string) error { return os.Rename(from, to) }
