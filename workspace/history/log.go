// Package history reads backups and changes nothing: the log, differences, search and times.
package history

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/machine"
	"openclaw-ws/openclaw/workspace/report"
	"openclaw-ws/openclaw/workspace/store"
	"openclaw-ws/openclaw/workspace/vault"
)

// LogOptions narrows a log.
type LogOptions struct {
	Paths []string
	Grep  string // only where a line with this text appeared or vanished
	Limit int    // 0 for all
}

// Entry is one backup.
type Entry struct {
	Commit  string          `json:"commit"`
	Time    time.Time       `json:"time"`
	Machine string          `json:"machine"`
	Subject string          `json:"subject"`
	Tags    []string        `json:"tags"`
	Changes []report.Change `json:"changes"`
	Losses  []string        `json:"losses"` // the files and folders that the guard flagged
	Matches []Match         `json:"matches,omitempty"`

	Flags []store.Flag `json:"-"`
}

// Log is some backups, newest first.
type Log struct {
	Commits []Entry `json:"commits"`
	More    bool    `json:"more"` // the limit cut it short
	// Unsearched lists the sealed files that a search could not open.
	Unsearched []string `json:"unsearched,omitempty"`
}

// openVault returns a viewer that decrypts if the key is at hand.
func openVault(m *machine.Machine, s *store.Store) (*vault.Vault, *vault.Viewer, workspace.Policy, error) {
	policy, err := s.Policy()
	v := vault.Open(s, policy)
	return v, v.Viewer(sync.OnceValue(func() string { return m.VaultKey(policy.Recipient) })), policy, err
}

// ReadLog lists backups.
func ReadLog(ctx context.Context, m *machine.Machine, w workspace.Workspace, options LogOptions) (Log, error) {
	log := Log{Commits: []Entry{}}
	err := m.Read(w, func(s *store.Store) error {
		head, err := s.Head()
		if err != nil {
			return err
		}
		_, viewer, _, err := openVault(m, s)
		if err != nil {
			return err
		}
		tags, err := tagsByCommit(s.Repo)
		if err != nil {
			return err
		}
		reader := &logReader{repo: s.Repo, viewer: viewer, scope: vault.Scope(options.Paths)}
		if options.Grep != "" {
			reader.search = newLineSearch(viewer, options.Grep)
			defer func() { log.Unsearched = reader.search.unsearched }()
		}
		for commit, err := range s.Repo.History(head.Old) {
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			if options.Limit > 0 && len(log.Commits) == options.Limit {
				log.More = true
				break
			}
			entry, err := reader.entry(commit)
			if err != nil {
				return err
			}
			if entry != nil {
				entry.Tags = append(entry.Tags, tags[commit.Hash]...)
				log.Commits = append(log.Commits, *entry)
			}
		}
		return nil
	})
	return log, err
}

func tagsByCommit(repo *gitops.Repo) (map[gitops.Hash][]string, error) {
	refs, err := repo.Refs(gitops.TagPrefix)
	tags := map[gitops.Hash][]string{}
	for ref, hash := range refs {
		tags[hash] = append(tags[hash], strings.TrimPrefix(ref, gitops.TagPrefix))
		slices.Sort(tags[hash])
	}
	return tags, err
}

type logReader struct {
	repo   *gitops.Repo
	viewer *vault.Viewer
	scope  []string
	search *lineSearch // nil if there is none
}

// entry describes a commit, or returns nil if the options leave it out.
func (r *logReader) entry(commit *gitops.Commit) (*Entry, error) {
	stored, err := r.repo.OwnChanges(commit, r.scope)
	if err != nil || (len(stored) == 0 && len(r.scope) > 0) {
		return nil, err
	}
	changes, err := r.viewer.Changes(commit.Parent(), commit.Hash, stored)
	if err != nil {
		return nil, err
	}
	var matches []Match
	if r.search != nil {
		if matches, err = r.search.in(changes); err != nil || len(matches) == 0 {
			return nil, err
		}
	}
	entry := &Entry{
		Commit: commit.Hash.String(), Time: commit.When, Machine: cmp.Or(store.MachineOf(commit), commit.Author),
		Subject: secrets.Mask("", commit.Subject()), Tags: []string{}, Changes: report.Describe(changes...), Matches: matches,
		Losses: []string{}, Flags: store.LossesOf(commit),
	}
	for _, flag := range entry.Flags {
		entry.Losses = append(entry.Losses, flag.Path)
	}
	return entry, nil
}

// SavedPaths lists the files in the last backup. It serves shell completion, and so gives nothing rather than an error.
func SavedPaths(m *machine.Machine, w workspace.Workspace) (paths []string) {
	_ = m.Read(w, func(s *store.Store) error {
		files, err := s.Repo.Staged("")
		paths = files.Paths()
		return err
	})
	return paths
}
