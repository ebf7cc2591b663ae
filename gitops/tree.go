package gitops

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	"openclaw-ws/openclaw/internal/disk"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// Mode is the kind of a tree entry. The zero Mode means that there is no entry.
type Mode = filemode.FileMode

// The kinds of tree entry.
const (
	Regular    = filemode.Regular
	Executable = filemode.Executable
	Symlink    = filemode.Symlink
	Submodule  = filemode.Submodule
	Folder     = filemode.Dir
)

// Limits on a stored tree, against one that is made to expand without end.
const (
	maxTreeDepth   = 2048
	maxTreeEntries = 4_000_000
)

// Version is one state of a path. The zero Version is its absence.
type Version struct {
	Mode Mode
	Hash Hash
}

// Exists reports whether the path is there.
func (v Version) Exists() bool { return v.Mode != 0 }

// IsFile reports whether the path is a regular or executable file.
func (v Version) IsFile() bool { return v.Mode == Regular || v.Mode == Executable }

// HasBlob reports whether Hash names a blob.
func (v Version) HasBlob() bool { return v.IsFile() || v.Mode == Symlink }

// Change is a path whose version differs between two states.
type Change struct {
	Path     string
	Old, New Version
}

// File is a path in a snapshot.
type File struct {
	Path string
	Version
	Stat      disk.Stat // the live file that is known to hold this version, or zero
	Unwritten bool      // it could not be put on this disk, so its absence is no deletion
}

// Files is a snapshot, sorted by path.
type Files []File

func (f Files) search(path string) int {
	return sort.Search(len(f), func(i int) bool { return f[i].Path >= path })
}

// Find returns the file at path, or the zero File.
func (f Files) Find(path string) File {
	if i := f.search(path); i < len(f) && f[i].Path == path {
		return f[i]
	}
	return File{}
}

// Holds reports whether there is a file at path or, for a folder, below it.
func (f Files) Holds(path string, isDir bool) bool {
	if isDir {
		return len(f.Under(path)) > 0
	}
	i := f.search(path)
	return i < len(f) && f[i].Path == path
}

// Paths lists the files' paths.
func (f Files) Paths() []string {
	paths := make([]string, len(f))
	for i, file := range f {
		paths[i] = file.Path
	}
	return paths
}

// MarkUnwritten notes that the file at path could not be put on this disk.
func (f Files) MarkUnwritten(path string) {
	if i := f.search(path); i < len(f) && f[i].Path == path {
		f[i].Unwritten = true
	}
}

// Under returns the files inside dir.
func (f Files) Under(dir string) Files {
	return f[f.search(dir+"/"):f.search(dir+"0")] // '0' follows '/'
}

// Sort puts the files in order.
func (f Files) Sort() {
	slices.SortFunc(f, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
}

// Compare lists what differs from f to next.
func (f Files) Compare(next Files) []Change {
	var changes []Change
	for len(f) > 0 || len(next) > 0 {
		switch {
		case len(f) > 0 && len(next) > 0 && f[0].Path == next[0].Path:
			if f[0].Version != next[0].Version {
				changes = append(changes, Change{f[0].Path, f[0].Version, next[0].Version})
			}
			f, next = f[1:], next[1:]
		case len(next) == 0, len(f) > 0 && f[0].Path < next[0].Path:
			changes, f = append(changes, Change{Path: f[0].Path, Old: f[0].Version}), f[1:]
		default:
			changes, next = append(changes, Change{Path: next[0].Path, New: next[0].Version}), next[1:]
		}
	}
	return changes
}

// Apply returns f as it is once each change's path has its New version, and leaves f alone. Of two for one path, the later counts.
func (f Files) Apply(changes []Change) Files {
	if len(changes) == 0 {
		return f
	}
	result := slices.Clone(f)
	added := map[string]int{}
	for _, change := range changes {
		if i := f.search(change.Path); i < len(f) && f[i].Path == change.Path {
			result[i] = File{Path: change.Path, Version: change.New}
		} else if i, again := added[change.Path]; again {
			result[i].Version = change.New
		} else {
			added[change.Path] = len(result)
			result = append(result, File{Path: change.Path, Version: change.New})
		}
	}
	result = slices.DeleteFunc(result, func(file File) bool { return !file.Exists() })
	result.Sort()
	return result
}

// buildTrees encodes the folder whose path takes prefix bytes, and reports every tree to emit.
// Trees are encoded and parsed here because go-git refuses names such as "Icon\r" and aux.md.
func buildTrees(files Files, prefix int, buffer *[]byte, emit func(Hash, []byte) error) (Hash, error) {
	start := len(*buffer)
	for len(files) > 0 {
		name := files[0].Path[prefix:]
		version := files[0].Version
		taken := 1
		if slash := strings.IndexByte(name, '/'); slash >= 0 {
			dir := files[0].Path[:prefix+slash+1]
			taken = sort.Search(len(files), func(i int) bool { return !strings.HasPrefix(files[i].Path, dir) })
			hash, err := buildTrees(files[:taken], len(dir), buffer, emit)
			if err != nil {
				return Hash{}, err
			}
			name, version = name[:slash], Version{Folder, hash}
		}
		out := append(strconv.AppendUint(*buffer, uint64(version.Mode), 8), ' ')
		*buffer = append(append(append(out, name...), 0), version.Hash[:]...)
		files = files[taken:]
	}
	data := (*buffer)[start:]
	*buffer = (*buffer)[:start]
	hash := hashObject(plumbing.TreeObject, data)
	return hash, emit(hash, data)
}

// AddTree stores the trees of files that base, which may be nil, does not already have.
func (b *Batch) AddTree(files Files, base *Baseline) (Hash, error) {
	for i, file := range files {
		if files.Clashes(i) {
			return Hash{}, fmt.Errorf("%s is both a file and a folder", file.Path)
		}
	}
	return buildTrees(files, 0, new([]byte), func(hash Hash, data []byte) error {
		if base != nil && base.trees[hash] {
			return nil
		}
		return b.add(hash, entryHeader{kind: plumbing.TreeObject}, data)
	})
}

// diffTrees appends the paths that differ, folders included, without entering equal subtrees.
func (r *Repo) diffTrees(changes []Change, from, to Hash, dir string, depth int) ([]Change, error) {
	if depth > maxTreeDepth || len(changes) > maxTreeEntries {
		return nil, fmt.Errorf("a stored tree is over %d folders deep or holds over %d files", maxTreeDepth, maxTreeEntries)
	}
	older, olderErr := r.openTree(from)
	newer, newerErr := r.openTree(to)
	err := cmp.Or(olderErr, newerErr)
	for err == nil && (older.version.Exists() || newer.version.Exists()) {
		var change Change
		var name []byte
		order := older.compare(newer)
		if order <= 0 {
			name, change.Old = older.name, older.version
			err = r.advance(older)
		}
		if order >= 0 {
			name, change.New = newer.name, newer.version
			err = errors.Join(err, r.advance(newer))
		}
		if err != nil || change.Old == change.New {
			continue
		}
		change.Path = dir + string(name)
		changes = append(changes, change)
		if change.isFolder() {
			changes, err = r.diffTrees(changes, change.Old.Hash, change.New.Hash, change.Path+"/", depth+1)
		}
	}
	return changes, err
}

func (c Change) isFolder() bool { return c.Old.Mode == Folder || c.New.Mode == Folder }

// Diff lists the files that differ between two trees. The zero hash is the empty tree.
func (r *Repo) Diff(from, to Hash) ([]Change, error) {
	changes, err := r.diffTrees(nil, from, to, "", 0)
	return slices.DeleteFunc(changes, Change.isFolder), err
}

// DiffWithin is Diff for some files and folders only. No paths stand for all.
func (r *Repo) DiffWithin(from, to Hash, paths []string) ([]Change, error) {
	if len(paths) == 0 || slices.Contains(paths, ".") {
		return r.Diff(from, to)
	}
	var changes []Change
	for _, path := range paths {
		older, olderErr := r.Lookup(from, path)
		newer, newerErr := r.Lookup(to, path)
		if err := cmp.Or(olderErr, newerErr); err != nil {
			return nil, err
		} else if older == newer {
			continue
		}
		var folders [2]Hash
		for i, version := range []*Version{&older, &newer} {
			if version.Mode == Folder {
				folders[i], *version = version.Hash, Version{}
			}
		}
		if older != newer {
			changes = append(changes, Change{path, older, newer})
		}
		var err error
		if changes, err = r.diffTrees(changes, folders[0], folders[1], path+"/", 0); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(changes, Change.isFolder), nil
}

// Files lists a commit's files. The zero commit has none.
func (r *Repo) Files(commit Hash) (Files, error) {
	tree, err := r.TreeOf(commit)
	if err != nil {
		return nil, err
	}
	return r.TreeFiles(tree)
}

// FilesWithin lists a commit's files in some paths. No paths stand for all.
func (r *Repo) FilesWithin(commit Hash, paths []string) (Files, error) {
	tree, err := r.TreeOf(commit)
	if err != nil {
		return nil, err
	}
	changes, err := r.DiffWithin(Hash{}, tree, paths)
	return Files{}.Apply(changes), err
}

// OwnChanges lists what a commit changed in some paths. A merge has changed only what differs from all its parents.
func (r *Repo) OwnChanges(commit *Commit, paths []string) ([]Change, error) {
	against := func(parent Hash) ([]Change, error) {
		tree, err := r.TreeOf(parent)
		if err != nil {
			return nil, err
		}
		return r.DiffWithin(tree, commit.Tree, paths)
	}
	changes, err := against(commit.Parent())
	if err != nil || len(commit.Parents) < 2 {
		return changes, err
	}
	for _, parent := range commit.Parents[1:] {
		others, err := against(parent)
		if err != nil {
			return nil, err
		}
		differs := map[string]bool{}
		for _, change := range others {
			differs[change.Path] = true
		}
		changes = slices.DeleteFunc(changes, func(change Change) bool { return !differs[change.Path] })
	}
	return changes, nil
}

// TreeFiles lists a tree's files.
func (r *Repo) TreeFiles(tree Hash) (Files, error) {
	changes, err := r.Diff(Hash{}, tree)
	files := make(Files, len(changes))
	for i, change := range changes {
		files[i] = File{Path: change.Path, Version: change.New}
	}
	files.Sort()
	return files, err
}

// Lookup returns the version of a file or folder in a tree.
func (r *Repo) Lookup(tree Hash, path string) (Version, error) {
	version := Version{Folder, tree}
	for name := range strings.SplitSeq(path, "/") {
		if version.Mode != Folder {
			return Version{}, nil
		}
		cursor, err := r.openTree(version.Hash)
		for err == nil && cursor.version.Exists() && string(cursor.name) != name {
			err = r.advance(cursor)
		}
		if err != nil {
			return Version{}, err
		}
		version = cursor.version
	}
	return version, nil
}
