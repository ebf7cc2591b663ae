// Package store is a workspace's own repository: its settings, its commits and what they record.
package store

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/host"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/workspace"
)

// DefaultBranch is the default agent's branch, and the local one of a new repository.
const DefaultBranch = "main"

// Our keys in a repository's configuration.
const (
	BranchKey  = "openclaw.branch" // the remote branch; its presence marks a workspace as initialised
	MachineKey = "openclaw.machine"
	wipedKey   = "openclaw.wiped"
)

// Store is an open repository with the workspace around it. Close it after use.
type Store struct {
	Workspace workspace.Workspace
	Repo      *gitops.Repo
	Git       gitops.Config // the user's settings and the repository's
}

// Open opens any repository in a workspace, set up for backups or not.
func Open(h host.Host, w workspace.Workspace, progress gitops.Progress) (*Store, error) {
	repo, err := gitops.Open(w.File(".git"))
	if err != nil {
		return nil, err
	}
	repo.Progress = progress
	git, err := gitops.LoadConfig(h, repo.Dir)
	return &Store{Workspace: w, Repo: repo, Git: git}, err
}

// Close releases the repository.
func (s *Store) Close() { s.Repo.Close() }

// OwnConfig returns the settings of a workspace's repository, or none if they cannot be read.
func OwnConfig(w workspace.Workspace) gitops.Config {
	settings, _ := gitops.ReadConfig(w.File(".git/config"))
	return settings
}

// IsInitialised reports whether backups have been set up in a workspace.
func IsInitialised(w workspace.Workspace) bool { return OwnConfig(w).Get(BranchKey) != "" }

// Lock makes the jobs that change a workspace or its repository wait their turn.
func Lock(ctx context.Context, w workspace.Workspace) (unlock func(), err error) {
	return disk.Lock(ctx, w.File(".git/openclaw/lock"))
}

// Branch is the workspace's branch on the remote.
func (s *Store) Branch() string { return s.Repo.Config.Get(BranchKey) }

// Machine is the name under which this machine commits.
func (s *Store) Machine() string { return s.Repo.Config.Get(MachineKey) }

// Head returns the local branch and its commit, which is zero before the first backup.
func (s *Store) Head() (gitops.Update, error) {
	ref, err := s.Repo.HeadRef()
	if err != nil {
		return gitops.Update{}, err
	}
	tip, err := s.Repo.Ref(ref)
	return gitops.Update{Ref: ref, Old: tip, New: tip}, err
}

// IsWiped reports whether a wipe was seen, and has been neither undone nor accepted.
func (s *Store) IsWiped() bool { return s.Repo.Config.Bool(wipedKey, false) }

// SetWiped durably records that.
func (s *Store) SetWiped(wiped bool) error {
	if wiped {
		return s.Repo.Configure(gitops.Pair{Key: wipedKey, Value: "true"})
	}
	return s.Repo.Configure(gitops.Pair{Key: wipedKey})
}

// IsDamage reports whether an error means that this repository, and no other, has lost data.
func (s *Store) IsDamage(err error) bool {
	damage, ok := errors.AsType[*gitops.DamageError](err)
	return ok && damage.Dir == s.Repo.Dir
}

// TextAt returns a small file in a commit, or "". Damage shows in the step that needs the commit whole.
func (s *Store) TextAt(commit gitops.Hash, name string) string {
	tree, _ := s.Repo.TreeOf(commit)
	version, _ := s.Repo.Lookup(tree, name)
	if !version.IsFile() {
		return ""
	}
	data, _ := s.Repo.Blob(version.Hash)
	return text.Decode(data)
}

// SavedText returns a small file as it was last saved, or "".
func (s *Store) SavedText(name string) string { return s.TextAt(gitops.HeadOf(s.Workspace.Path), name) }

// Policy reads the workspace's policy. If its file is gone or empty, the last saved one still applies.
func (s *Store) Policy() (workspace.Policy, error) {
	file := s.Workspace.File(workspace.PolicyFile)
	if stat, err := disk.Lstat(file); err == nil && stat.Size > 0 {
		return s.Workspace.Policy()
	}
	return workspace.ParsePolicy(s.SavedText(workspace.PolicyFile), file)
}

// MendHead writes a lost HEAD again, naming the branch that the live files were on.
func MendHead(w workspace.Workspace) error {
	repo := gitops.Unopened(w.File(".git"))
	defer repo.Close()
	branches, _ := repo.Refs(gitops.BranchPrefix) // with none left, the repository is rebuilt
	staged, _ := repo.Staged("")
	settings := OwnConfig(w)
	likelihood := func(ref string) int {
		score := 0
		if files, err := repo.Files(branches[ref]); err == nil && len(files.Compare(staged)) == 0 {
			score += 2
		}
		if settings.Get("branch."+strings.TrimPrefix(ref, gitops.BranchPrefix)+".merge") == gitops.BranchRef(settings.Get(BranchKey)) {
			score++
		}
		return score
	}
	branch := upstreamOwner(settings)
	if len(branches) > 0 {
		branch = slices.MaxFunc(slices.Sorted(maps.Keys(branches)), func(a, b string) int { return cmp.Compare(likelihood(a), likelihood(b)) })
	}
	mended, err := gitops.Init(repo.Dir, strings.TrimPrefix(branch, gitops.BranchPrefix), false)
	if err == nil {
		mended.Close()
	}
	return err
}

// upstreamOwner returns the local branch that was set up to follow the remote one.
func upstreamOwner(settings gitops.Config) string {
	for _, setting := range settings {
		if setting.Section == "branch" && setting.Name == "merge" && setting.Value == gitops.BranchRef(settings.Get(BranchKey)) {
			return setting.Subsection
		}
	}
	return DefaultBranch
}
