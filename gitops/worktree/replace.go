package worktree

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/names"
)

// ErrObstructed means that a live file cannot be written without destroying something else.
var ErrObstructed = errors.New("it cannot be written here")

// Body is what a file is to hold.
type Body struct {
	Mode    gitops.Mode
	Fill    func(io.Writer) error
	Private bool // only its owner may read it
}

// Stored returns the body of a version in a repository.
func Stored(repo *gitops.Repo, version gitops.Version) Body {
	return Body{Mode: version.Mode, Fill: func(w io.Writer) error { return repo.CopyBlob(w, version.Hash) }}
}

// Replace atomically puts a body in the place of seen. It fails with gitops.ErrChanged if the file
// is no longer as seen, and then leaves it alone.
func (t *Tree) Replace(seen gitops.File, body Body) error {
	target, err := t.clear(seen.Path, body.Mode)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrObstructed, err)
	}
	if body.Mode == gitops.Submodule {
		return disk.MakeDirs(target, 0o755)
	}
	temp := filepath.Join(filepath.Dir(target), disk.TempPrefix+rand.Text())
	defer os.Remove(temp)
	err = prepare(temp, target, body)
	if err == nil {
		err = t.swapIn(temp, target, seen)
	}
	if err = refusal(seen.Path, err); cannotHold(err) {
		return fmt.Errorf("%w: %s", ErrObstructed, disk.Reason(err))
	}
	if err != nil {
		return err
	}
	return disk.SyncDir(filepath.Dir(target))
}

// clear returns where a file goes, or what is in its way.
func (t *Tree) clear(name string, mode gitops.Mode) (string, error) {
	if err := gitops.CheckPath(name, mode); err != nil {
		return "", err
	}
	target, err := localPath(t.Root, name)
	if err != nil {
		return "", err
	}
	if blocker := t.Obstacle(name); blocker != "" {
		return "", fmt.Errorf("%s is not a folder", blocker)
	}
	if twin := t.Twin(name, nil); twin != "" {
		return "", fmt.Errorf("this disk cannot tell it from %s", twin)
	}
	stat, err := disk.Lstat(target)
	isFolder := err == nil && stat.Mode.IsDir()
	if isFolder && mode != gitops.Submodule && os.Remove(target) != nil { // Remove takes only an empty one
		return "", errors.New("a folder has that name")
	}
	if isFolder && mode != gitops.Submodule {
		t.forget(name)
	}
	return target, nil
}

// prepare writes the durable temporary file.
func prepare(temp, target string, body Body) error {
	if err := disk.MakeDirs(filepath.Dir(temp), 0o755); err != nil {
		return err
	}
	if _, err := create(temp, body, nil); err != nil {
		return err
	}
	disk.Adopt(temp)
	if body.Mode == gitops.Symlink {
		return nil
	}
	disk.OwnLike(temp, target)
	file, err := os.OpenFile(temp, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if perm, ok := inheritedPerm(target, body); ok {
		_ = file.Chmod(perm) // some file systems have no modes
	}
	return disk.SyncClose(file)
}

// inheritedPerm keeps a file, and any copy of it, as private as it was.
func inheritedPerm(target string, body Body) (fs.FileMode, bool) {
	model, err := disk.Lstat(target)
	if err != nil {
		model, err = disk.Lstat(filepath.Join(filepath.Dir(target), names.Original(filepath.Base(target))))
	}
	if err != nil || !model.Mode.IsRegular() {
		return 0, false
	}
	perm := model.Mode.Perm() &^ 0o111
	if body.Private {
		perm &= 0o600
	}
	if body.Mode == gitops.Executable {
		perm |= (perm & 0o444) >> 2
	}
	return perm, true
}

// create writes a body at a path that must be free. tap, if set, gets the bytes too.
func create(target string, body Body, tap io.Writer) (disk.Stat, error) {
	fill := body.Fill
	if tap != nil {
		fill = func(w io.Writer) error { return body.Fill(io.MultiWriter(w, tap)) }
	}
	switch body.Mode {
	case gitops.Submodule:
		return disk.Stat{}, os.Mkdir(target, 0o755)
	case gitops.Symlink:
		return createLink(target, fill)
	}
	perm := fs.FileMode(body.Mode) & 0o777
	if body.Private {
		perm &= 0o700
	}
	file, err := disk.CreateAsSelf(target, perm)
	if err != nil {
		return disk.Stat{}, err
	}
	err = fill(file)
	stat, statErr := disk.Fstat(file)
	return stat, errors.Join(err, statErr, file.Close())
}

// linkTarget collects where a link leads.
type linkTarget []byte

func (l *linkTarget) Write(p []byte) (int, error) {
	const longest = 32 << 10 // what Windows allows
	if len(*l)+len(p) > longest {
		return 0, errNoSymlink
	}
	*l = append(*l, p...)
	return len(p), nil
}

func createLink(target string, fill func(io.Writer) error) (disk.Stat, error) {
	var link linkTarget
	if err := fill(&link); err != nil {
		return disk.Stat{}, err
	}
	err := os.Symlink(filepath.FromSlash(string(link)), target)
	if errors.Is(err, syscall.ENOSPC) {
		return disk.Stat{}, err
	}
	if err != nil || !disk.Exists(target) {
		return disk.Stat{}, errNoSymlink
	}
	return disk.Lstat(target)
}

func (t *Tree) unchanged(target string, seen gitops.File) bool {
	if !seen.Exists() {
		return !t.isListed(seen.Path)
	}
	stat, err := disk.Lstat(target)
	return err == nil && stat.Same(seen.Stat)
}

// swapIn renames temp over target. The old file is kept under a second name until the rename
// is done, so that a write which slipped in after the last look can be put back.
func (t *Tree) swapIn(temp, target string, seen gitops.File) error {
	if !t.unchanged(target, seen) {
		return gitops.ErrChanged
	}
	old := temp + "-old"
	linked := seen.IsFile() && runtime.GOOS != "windows" && os.Link(target, old) == nil
	defer os.Remove(old)
	if err := disk.Rename(temp, target); err != nil || !linked {
		return err
	}
	stat, err := disk.Lstat(old)
	if err != nil || (stat.Modified == seen.Stat.Modified && stat.Size == seen.Stat.Size) {
		return nil // with the old file gone there is nothing to put back
	}
	if err := disk.Rename(old, target); err != nil {
		return err
	}
	return gitops.ErrChanged
}

// Remove deletes a file that is still as seen, and the folders that this leaves empty.
func (t *Tree) Remove(seen gitops.File) error {
	if !seen.Exists() {
		return nil
	}
	target := filepath.Join(t.Root, seen.Path)
	if !t.unchanged(target, seen) {
		return gitops.ErrChanged
	}
	if err := os.Remove(target); err != nil {
		return err
	}
	t.forget(seen.Path)
	dir := path.Dir(seen.Path)
	for dir != "." && os.Remove(filepath.Join(t.Root, dir)) == nil {
		t.forget(dir)
		dir = path.Dir(dir)
	}
	return disk.SyncDir(filepath.Join(t.Root, dir))
}

// Move renames a file or folder within its folder, to a name that is free or is another spelling of its own.
func (t *Tree) Move(from, to string) error {
	source, target := filepath.Join(t.Root, from), filepath.Join(t.Root, to)
	move := disk.Rename
	if names.Fold(from) == names.Fold(to) {
		move = respell
	} else if disk.Exists(target) {
		return fmt.Errorf("%w: %s is taken", ErrObstructed, to)
	}
	if err := move(source, target); err != nil {
		return err
	}
	clear(t.listings)
	clear(t.folded)
	return disk.SyncDir(filepath.Dir(target))
}

// respell goes by way of a third name, because some disks take a change of spelling for no change.
func respell(source, target string) error {
	const lookupsAreCached = 3 * time.Second // by FUSE and network disks, which then still find the new name taken
	aside := disk.Unused(source+".renamed", "")
	if err := disk.Rename(source, aside); err != nil {
		return err
	}
	for started := time.Now(); disk.Exists(target) && time.Since(started) < lookupsAreCached; {
		time.Sleep(50 * time.Millisecond)
	}
	if err := disk.Rename(aside, target); err != nil {
		return errors.Join(err, disk.Rename(aside, source))
	}
	return nil
}
