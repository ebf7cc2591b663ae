// Package gitops reads and writes ordinary git repositories, with no git binary.
//
// Every write follows one order: objects, fsync, then the ref that points at them, under
// git's own lock files. go-git opens this store as a repository (storer.go), and supplies revisions,
// merge bases and the commit, tag, pack-index, delta and wire codecs. Its own storage is not used:
// that rewrites refs in place without fsync or locks, and loads whole objects into memory.
package gitops

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
)

// Hash names an object.
type Hash = plumbing.Hash

// Progress is told how much of a long step is done.
type Progress func(step string, done, total int)

// ErrNoRepository means that a folder holds no git repository.
var ErrNoRepository = errors.New("no git repository")

// DamageError means that the repository in Dir has lost or garbled data.
type DamageError struct {
	Dir string
	Err error
}

func (e *DamageError) Unwrap() error { return e.Err }

func (e *DamageError) Error() string {
	return fmt.Sprintf("the repository %s is damaged: %v", e.Dir, e.Err)
}

// Repo is an open repository. It is meant for one run; reading objects is safe from many goroutines.
type Repo struct {
	Dir      string // the .git folder, or the bare repository
	Config   Config // this repository's own settings
	Progress Progress

	store   store
	commits map[Hash]*Commit
	trees   recentTrees
	shallow string
}

// Open opens the repository whose git folder is dir.
func Open(dir string) (*Repo, error) {
	if filepath.Base(dir) == ".git" && DirOf(filepath.Dir(dir)) != filepath.Clean(dir) {
		return nil, fault.Errorf("%s is a file, as in a linked worktree or submodule, which is not supported", dir).
			Fix("use a folder with its own .git folder, such as a fresh clone")
	}
	if _, err := os.Stat(filepath.Join(dir, "HEAD")); disk.Absent(err) {
		return nil, fmt.Errorf("%w at %s", ErrNoRepository, dir)
	} else if err != nil {
		return nil, err
	}
	repo := Unopened(dir)
	shallow, err := disk.ReadOptional(repo.Path("shallow"))
	if err != nil {
		return nil, err
	}
	repo.shallow = string(shallow)
	if repo.Config, err = ReadConfig(repo.Path("config")); err != nil {
		return nil, err
	}
	return repo, repo.checkFormat()
}

// Unopened returns the repository in dir without checking that it is whole, for mending it.
func Unopened(dir string) *Repo {
	repo := &Repo{Dir: dir, commits: map[Hash]*Commit{}, Progress: func(string, int, int) {}}
	repo.store.dir = repo.Path("objects")
	return repo
}

func (r *Repo) checkFormat() error {
	var feature string
	switch {
	case cmp.Or(r.Config.Get("extensions.objectformat"), "sha1") != "sha1":
		feature = "SHA-256 object names"
	case cmp.Or(r.Config.Get("extensions.refstorage"), "files") != "files":
		feature = "reftable storage"
	case r.Config.Get("extensions.partialclone") != "" || r.Config.Bool("remote.origin.promisor", false):
		feature = "a partial clone"
	default:
		return nil
	}
	return fault.Errorf("the repository %s uses %s, which is not supported", r.Dir, feature).
		Fix("move that folder away, then run `openclaw ws init` to start an ordinary repository")
}

// Init creates a repository in dir, or completes one whose creation was cut short.
func Init(dir, branch string, bare bool) (*Repo, error) {
	for _, sub := range []string{"objects/pack", "refs/heads"} {
		if err := disk.MakeDirs(filepath.Join(dir, sub), 0o700); err != nil {
			return nil, err
		}
	}
	config := fmt.Sprintf("[core]\n\trepositoryformatversion = 0\n\tbare = %t\n", bare)
	if !bare {
		for _, setting := range (&Repo{Dir: dir}).ProbeFileSystem() {
			config, _ = setConfig(config, setting.Key, setting.Value) // what we wrote parses
		}
	}
	if path := filepath.Join(dir, "config"); !disk.Exists(path) {
		if err := disk.WriteFile(path, []byte(config), 0o600); err != nil {
			return nil, err
		}
	}
	// HEAD is what makes the folder a repository, so it comes last.
	if err := disk.WriteFile(filepath.Join(dir, "HEAD"), []byte(symbolicPrefix+BranchRef(branch)+"\n"), 0o644); err != nil {
		return nil, err
	}
	if err := disk.SyncDir(filepath.Dir(dir)); err != nil {
		return nil, err
	}
	return Open(dir)
}

// ProbeFileSystem returns the core settings that git init would record for this disk.
func (r *Repo) ProbeFileSystem() []Pair {
	probe := r.Path(disk.TempPrefix + "probe")
	defer os.Remove(probe)
	_ = os.Symlink("HEAD", probe)
	hasLinks := os.Remove(probe) == nil
	_ = os.WriteFile(probe, nil, 0o600)
	before, _ := disk.Lstat(probe)
	_ = os.Chmod(probe, 0o700)
	after, _ := disk.Lstat(probe)
	unlessUsual := func(value, usual bool) string {
		if value == usual {
			return ""
		}
		return strconv.FormatBool(value)
	}
	return []Pair{
		{"core.filemode", strconv.FormatBool(before.Mode != after.Mode)},
		{"core.symlinks", unlessUsual(hasLinks, true)},
		{"core.ignorecase", unlessUsual(disk.Exists(r.Path("OBJECTS")), false)},
		{"core.precomposeunicode", unlessUsual(runtime.GOOS == "darwin", false)},
	}
}

// Close releases the open pack files.
func (r *Repo) Close() { r.store.close() }

// Path returns the location of a file in the git folder.
func (r *Repo) Path(name string) string { return filepath.Join(r.Dir, filepath.FromSlash(name)) }

// CheckIdle fails while the user is in the middle of a git operation, which is theirs to conclude.
func (r *Repo) CheckIdle() error {
	for _, state := range [][2]string{
		{"MERGE_HEAD", "merge"}, {"rebase-merge", "rebase"}, {"rebase-apply", "rebase"},
		{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
	} {
		if disk.Exists(r.Path(state[0])) {
			return fault.Errorf("a git %s is under way in %s", state[1], filepath.Dir(r.Dir)).
				Fix("finish it with `git %[1]s --continue` or drop it with `git %[1]s --abort`", state[1])
		}
	}
	return nil
}

func (r *Repo) damaged(format string, args ...any) error {
	return &DamageError{Dir: r.Dir, Err: fmt.Errorf(format, args...)}
}

// ParseHash reads a full hexadecimal object name.
func ParseHash(s string) (Hash, bool) {
	s = strings.TrimSpace(s)
	return plumbing.NewHash(s), plumbing.IsHash(s)
}

// Short abbreviates a hash for display.
func Short(hash Hash) string { return hash.String()[:10] }
