// Package worktree looks at and changes the files beside a repository. go-git's Worktree is not used: its
// checkout deletes untracked files, overwrites colliding ones, and stops at names such as aux.md.
package worktree

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/names"
)

// Tree is a folder of live files. It goes by exact spelling: on a disk that takes notes.md for Notes.md,
// only the one that the folder lists is there. It is meant for one step, and for one goroutine.
type Tree struct {
	Root string
	// precompose takes a name for its composed Unicode form, as git does on macOS.
	precompose bool
	listings   map[string][]string          // the sorted names in the folders that were looked into
	folded     map[string]map[string]string // the same names, by their folded form
}

// At returns the tree in root, under a repository's settings.
func At(root string, settings gitops.Config) *Tree {
	return &Tree{Root: root, precompose: settings.Bool("core.precomposeunicode", false), listings: map[string][]string{}, folded: map[string]map[string]string{}}
}

// Look returns the version of a file as it is now, and its Stat. A folder counts as absent.
func (t *Tree) Look(name string) (gitops.File, error) {
	file := gitops.File{Path: name}
	target, err := localPath(t.Root, name)
	if err != nil || !t.isListed(name) || t.Obstacle(name) != "" {
		return file, nil // no file can have that path
	}
	stat, err := disk.Lstat(target)
	switch {
	case disk.Absent(err), cannotHold(err):
		return file, nil
	case err != nil:
		return file, err
	case stat.Mode.IsDir():
		return file, nil
	}
	content, err := gitops.ReadContent(target, stat)
	if err != nil {
		return file, err
	}
	defer content.Close()
	file.Version, file.Stat = content.Version, content.Stat
	return file, nil
}

// Read returns a small file's content, or a link's target.
func (t *Tree) Read(name string) ([]byte, error) {
	target := filepath.Join(t.Root, name)
	stat, err := disk.Lstat(target)
	if err != nil {
		return nil, err
	}
	content, err := gitops.ReadContent(target, stat)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return content.Bytes()
}

// Obstacle returns the parent of name that is a file or symlink, if there is one.
func (t *Tree) Obstacle(name string) string {
	for i, c := range name {
		if c != '/' {
			continue
		}
		stat, err := disk.Lstat(filepath.Join(t.Root, name[:i]))
		if err != nil {
			break
		}
		if !stat.Mode.IsDir() {
			return name[:i]
		}
	}
	return ""
}

// firstUnlisted returns the first part of a path that its folder does not list, or "" if all are there.
// It asks the disk for no other spelling of a listed name: FUSE and SMB would go on answering for that once the file is gone.
func (t *Tree) firstUnlisted(name string) (dir, part string) {
	dir = "."
	for part := range strings.SplitSeq(name, "/") {
		here := path.Join(dir, part)
		if !t.lists(dir, part) {
			if t.otherSpelling(dir, part) == "" && !disk.Exists(filepath.Join(t.Root, here)) {
				return dir, part
			}
			delete(t.listings, dir) // it may have been made since
			if !t.lists(dir, part) {
				return dir, part
			}
		}
		dir = here
	}
	return dir, ""
}

func (t *Tree) lists(dir, part string) bool {
	_, listed := slices.BinarySearch(t.list(dir), part)
	return listed || part == "."
}

func (t *Tree) isListed(name string) bool {
	_, missing := t.firstUnlisted(name)
	return missing == ""
}

// Twin returns the file or folder, spelt otherwise, that this disk takes for name or for a folder above it.
// Only one that counts is looked at; with nil, any does.
func (t *Tree) Twin(name string, counts func(twin string) bool) string {
	dir, part := t.firstUnlisted(name)
	if part == "" {
		return ""
	}
	twin := t.otherSpelling(dir, part)
	if twin == "" || (counts != nil && !counts(twin)) || !disk.Exists(filepath.Join(t.Root, dir, part)) {
		return ""
	}
	return twin
}

func (t *Tree) otherSpelling(dir, part string) string {
	if t.folded[dir] == nil {
		t.folded[dir] = map[string]string{}
		for _, listed := range t.list(dir) {
			t.folded[dir][names.Fold(listed)] = listed
		}
	}
	if listed := t.folded[dir][names.Fold(strings.TrimRight(part, ". "))]; listed != "" { // Windows and exFAT drop these
		return path.Join(dir, listed)
	}
	return ""
}

func (t *Tree) list(dir string) []string {
	listed, known := t.listings[dir]
	if known {
		return listed
	}
	entries, _ := disk.List(filepath.Join(t.Root, dir)) // a folder that cannot be listed shows no twin
	for _, entry := range entries {
		if t.precompose {
			entry.Name = norm.NFC.String(entry.Name)
		}
		listed = append(listed, entry.Name)
	}
	slices.Sort(listed)
	t.listings[dir] = listed
	delete(t.folded, dir)
	return listed
}

// forget drops a name that is gone from what is known of its folder.
func (t *Tree) forget(name string) {
	dir := path.Dir(name)
	if i, listed := slices.BinarySearch(t.listings[dir], path.Base(name)); listed {
		t.listings[dir] = slices.Delete(t.listings[dir], i, i+1)
		delete(t.folded[dir], names.Fold(path.Base(name)))
	}
}

// Forbids reports whether no file here can have that name.
func (t *Tree) Forbids(name string) bool {
	if !isUnportable(name) && utf8.ValidString(name) && runtime.GOOS != "windows" {
		return false
	}
	target, err := localPath(t.Root, name)
	if err == nil {
		_, err = disk.Lstat(target)
	}
	if !disk.Absent(err) {
		return cannotHold(err)
	}
	return slices.ContainsFunc(strings.Split(name, "/"), t.refuses)
}

// refuses tries a name out, since some disks say of a forbidden one only that it is not there.
func (t *Tree) refuses(name string) bool {
	if !isUnportable(name) && utf8.ValidString(name) {
		return false
	}
	folder, err := os.MkdirTemp(t.Root, disk.TempPrefix)
	if err != nil {
		return false
	}
	defer os.RemoveAll(folder)
	return os.WriteFile(filepath.Join(folder, name), nil, 0o600) != nil
}

var (
	errForbiddenName = errors.New("this system forbids the name")
	errNoSymlink     = errors.New("a symlink cannot be made here")
	errTwin          = errors.New("this disk cannot tell it from another name")
)

// cannotHold tells a name or link that this file system refuses from a failure of the disk.
func cannotHold(err error) bool {
	return slices.ContainsFunc([]error{
		errForbiddenName, errNoSymlink, errTwin, fs.ErrExist, syscall.ENAMETOOLONG, syscall.EILSEQ, syscall.EINVAL, syscall.ENOTDIR,
	}, func(refusal error) bool { return errors.Is(err, refusal) })
}

func localPath(root, name string) (string, error) {
	if runtime.GOOS != "windows" {
		return root + "/" + name, nil
	}
	local, err := filepath.Localize(name)
	if err != nil || (name != "." && isUnportable(name)) {
		return "", errForbiddenName
	}
	return filepath.Join(root, local), nil
}

// isUnportable reports whether Windows and its file systems would refuse a name, or trim it.
func isUnportable(name string) bool {
	isTrimmed := strings.Contains(name+"/", "./") || strings.Contains(name+"/", " /")
	return isTrimmed || strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || strings.ContainsRune(`<>:"|?*\`, r) })
}

// refusal reads the "no such file" with which exFAT refuses a name.
func refusal(name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) && isUnportable(name) {
		return errForbiddenName
	}
	return err
}
