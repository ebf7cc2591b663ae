package gitops

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"openclaw-ws/openclaw/internal/disk"
)

// ErrObstructed means that a live file cannot be written without destroying something else.
var ErrObstructed = errors.New("it cannot be written here")

// Live returns the version of a file in the folder root as it is now, and its Stat.
// A folder counts as absent.
func Live(root, name string) (File, error) {
	file := File{Path: name}
	target, err := localPath(root, name)
	if err != nil || Obstacle(root, name) != "" {
		return file, nil // no file can have that path
	}
	stat, err := disk.Lstat(target)
	if disk.Absent(err) || cannotHold(err) || err == nil && stat.Mode.IsDir() {
		return file, nil
	} else if err != nil {
		return file, err
	}
	content, err := ReadContent(target, stat)
	if err != nil {
		return file, err
	}
	defer content.Close()
	file.Version, file.Stat = content.Version, content.Stat
	return file, nil
}

// Obstacle returns the parent of name that is a file or symlink, if there is one.
func Obstacle(root, name string) string {
	for i, c := range name {
		if c != '/' {
			continue
		}
		if stat, err := disk.Lstat(filepath.Join(root, name[:i])); err != nil {
			break
		} else if !stat.Mode.IsDir() {
			return name[:i]
		}
	}
	return ""
}

// Replace atomically puts a stored version in the place of seen, or removes seen if the version
// is zero. It fails with ErrChanged if the file is no longer as seen, and then leaves it alone.
func (r *Repo) Replace(root string, seen File, version Version) error {
	target, err := localPath(root, seen.Path)
	if err := cmp.Or(err, CheckPath(seen.Path, version.Mode)); err != nil {
		return fmt.Errorf("%w: %w", ErrObstructed, err)
	}
	if !version.Exists() {
		return remove(root, target, seen)
	}
	if blocker := Obstacle(root, seen.Path); blocker != "" {
		return fmt.Errorf("%w: %s is not a folder", ErrObstructed, blocker)
	}
	if version.Mode == Submodule {
		return os.MkdirAll(target, 0o755)
	}
	if stat, err := disk.Lstat(target); err == nil && stat.Mode.IsDir() && os.Remove(target) != nil {
		return fmt.Errorf("%w: a folder has that name", ErrObstructed)
	}
	temp := filepath.Join(filepath.Dir(target), disk.TempPrefix+rand.Text())
	defer os.Remove(temp)
	if err = r.prepare(temp, seen, version); err == nil {
		err = swapIn(temp, target, seen)
	}
	if cannotHold(err) {
		return fmt.Errorf("%w: %s", ErrObstructed, disk.Reason(err))
	} else if err != nil {
		return err
	}
	return disk.SyncDir(filepath.Dir(target))
}

// prepare writes the durable temporary file. A file that was private stays private.
func (r *Repo) prepare(temp string, seen File, version Version) error {
	if err := os.MkdirAll(filepath.Dir(temp), 0o755); err != nil {
		return err
	}
	if _, err := r.create(temp, version, nil); err != nil || !version.IsFile() {
		return err
	}
	file, err := os.OpenFile(temp, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if seen.Mode == version.Mode {
		_ = file.Chmod(seen.Stat.Mode.Perm())
	}
	return disk.SyncClose(file)
}

func unchanged(target string, seen File) bool {
	stat, err := disk.Lstat(target)
	if !seen.Exists() {
		return err != nil
	}
	return err == nil && stat.Same(seen.Stat)
}

// swapIn renames temp over target. The old file is kept under a second name until the rename
// is done, so that a write which slipped in after the last look can be put back.
func swapIn(temp, target string, seen File) error {
	if !unchanged(target, seen) {
		return ErrChanged
	}
	old := temp + "-old"
	linked := seen.IsFile() && runtime.GOOS != "windows" && os.Link(target, old) == nil
	defer os.Remove(old)
	if err := disk.Rename(temp, target); err != nil || !linked {
		return err
	}
	if stat, err := disk.Lstat(old); err == nil && (stat.Modified != seen.Stat.Modified || stat.Size != seen.Stat.Size) {
		return cmp.Or(disk.Rename(old, target), ErrChanged)
	}
	return nil
}

// remove deletes a file, and the folders that this leaves empty.
func remove(root, target string, seen File) error {
	if !seen.Exists() {
		return nil
	}
	if !unchanged(target, seen) {
		return ErrChanged
	}
	if err := os.Remove(target); err != nil {
		return err
	}
	dir := path.Dir(seen.Path)
	for dir != "." && os.Remove(filepath.Join(root, dir)) == nil {
		dir = path.Dir(dir)
	}
	return disk.SyncDir(filepath.Join(root, dir))
}

// Submodules lists the paths that the .gitmodules file in root declares.
func Submodules(root string) []string {
	config, _ := ReadConfig(filepath.Join(root, ".gitmodules")) // a broken file declares none
	var paths []string
	for _, setting := range config {
		if setting.Section == "submodule" && setting.Name == "path" {
			paths = append(paths, strings.TrimSuffix(setting.Value, "/"))
		}
	}
	return paths
}

// HeadOf returns the commit that is checked out in dir, or zero.
func HeadOf(dir string) Hash {
	gitDir := filepath.Join(dir, ".git")
	if pointer, err := disk.ReadOptional(gitDir); err == nil {
		if gitDir = strings.TrimSpace(strings.TrimPrefix(string(pointer), "gitdir:")); !filepath.IsAbs(gitDir) {
			gitDir = filepath.Join(dir, gitDir)
		}
	}
	repo := &Repo{Dir: gitDir}
	ref, err := repo.HeadRef()
	if err != nil {
		ref = "HEAD"
	}
	hash, _ := repo.Ref(ref)
	return hash
}
