package gitops

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/parallel"
)

// Skipped is a file that could not be written on this system.
type Skipped struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

var errForbiddenName = errors.New("this system forbids the name")

// Checkout writes files into root, a new folder that nobody else uses yet, and records their
// Stat. A file that this system cannot hold is marked Unwritten and reported. tap may
// return a writer that also gets a file's bytes. The caller makes the result durable.
func (r *Repo) Checkout(ctx context.Context, root string, files Files, tap func(path string) io.Writer) ([]Skipped, error) {
	if err := files.CheckSafe(); err != nil {
		return nil, err
	}
	var mu sync.Mutex
	var skipped []Skipped
	var done atomic.Int64
	write := func(file *File) error {
		r.Progress("Writing", int(done.Add(1)), len(files))
		target, err := localPath(root, file.Path)
		var copied io.Writer
		if tap != nil {
			copied = tap(file.Path)
		}
		if err == nil {
			file.Stat, err = r.create(target, file.Version, copied)
		}
		if !cannotHold(err) {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		file.Unwritten, skipped = true, append(skipped, Skipped{file.Path, disk.Reason(err)})
		return nil
	}
	// Workers take whole folders, because the kernel locks a folder for each new name.
	folders := splitByFolder(files)
	err := parallel.Each(ctx, len(folders), func(i int) error {
		if dir, err := localPath(root, path.Dir(folders[i][0].Path)); err == nil {
			_ = os.MkdirAll(dir, 0o755) // a failure shows in its files
		}
		for j := range folders[i] {
			if file := &folders[i][j]; file.Mode != Symlink {
				if err := write(file); err != nil {
					return err
				}
			}
		}
		return nil
	})
	// Symlinks come last, so that nothing is ever written through one.
	for i := range files {
		if err == nil && files[i].Mode == Symlink {
			err = write(&files[i])
		}
	}
	return skipped, err
}

func splitByFolder(files Files) []Files {
	var runs []Files
	start := 0
	for i := range files {
		dir, _ := path.Split(files[start].Path)
		if next, _ := path.Split(files[i].Path); next != dir || i-start == 256 {
			runs, start = append(runs, files[start:i]), i
		}
	}
	if len(files) > 0 {
		runs = append(runs, files[start:])
	}
	return runs
}

// cannotHold tells a name or link that this file system refuses from a failure of the disk.
func cannotHold(err error) bool {
	for _, refusal := range []error{
		errForbiddenName, errNoSymlink, fs.ErrExist, syscall.ENAMETOOLONG, syscall.EILSEQ, syscall.EINVAL, syscall.ENOTDIR,
	} {
		if errors.Is(err, refusal) {
			return true
		}
	}
	return false
}

func localPath(root, name string) (string, error) {
	if runtime.GOOS != "windows" {
		return root + "/" + name, nil
	}
	local, err := filepath.Localize(name)
	trimmed := strings.Contains(name+"/", "./") && name != "." || strings.Contains(name+"/", " /")
	if err != nil || trimmed || strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || strings.ContainsRune(`<>"|?*`, r) }) {
		return "", errForbiddenName
	}
	return filepath.Join(root, local), nil
}

var errNoSymlink = errors.New("a symlink cannot be made here")

// create writes a version at a path that must be free.
func (r *Repo) create(target string, version Version, tap io.Writer) (disk.Stat, error) {
	switch version.Mode {
	case Submodule:
		return disk.Stat{}, os.Mkdir(target, 0o755)
	case Symlink:
		link, err := r.Blob(version.Hash)
		if err != nil {
			return disk.Stat{}, err
		}
		if err := os.Symlink(filepath.FromSlash(string(link)), target); errors.Is(err, syscall.ENOSPC) {
			return disk.Stat{}, err
		} else if err != nil {
			return disk.Stat{}, errNoSymlink
		}
		if tap != nil {
			_, _ = tap.Write(link)
		}
		return disk.Lstat(target)
	}
	file, err := disk.Create(target, fs.FileMode(version.Mode)&0o777)
	if err != nil {
		return disk.Stat{}, err
	}
	var out io.Writer = file
	if tap != nil {
		out = io.MultiWriter(file, tap)
	}
	err = r.CopyBlob(out, version.Hash)
	stat, statErr := disk.Fstat(file)
	return stat, errors.Join(err, statErr, file.Close())
}
