package backup

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/workspace"
)

// LogOptions narrows a log.
type LogOptions struct {
	Paths []string
	Grep  string // only where a line with this text appeared or vanished
	Limit int    // 0 for all
}

// LogEntry is one backup.
type LogEntry struct {
	Commit  string       `json:"commit"`
	Time    time.Time    `json:"time"`
	Machine string       `json:"machine"`
	Subject string       `json:"subject"`
	Tags    []string     `json:"tags"`
	Changes []FileChange `json:"changes"`
	Losses  []string     `json:"losses"` // the files that lost most of their lines
	Matches []Match      `json:"matches,omitempty"`
}

// Log lists backups, newest first, and reports whether the limit cut it short.
func (m *Machine) Log(ctx context.Context, w workspace.Workspace, options LogOptions) (entries []LogEntry, more bool, err error) {
	entries = []LogEntry{}
	for _, name := range options.Paths {
		if name != "." {
			options.Paths = append(slices.Clip(options.Paths), sealedPath(name), workspace.VaultDir+"/"+name)
		}
	}
	err = m.read(w, func(j *job) error {
		head, headErr := j.head()
		tags, tagsErr := j.repo.Refs(gitops.TagPrefix)
		if err := cmp.Or(headErr, tagsErr); err != nil {
			return err
		}
		search := &lineSearch{job: j, needle: strings.ToLower(options.Grep), older: map[gitops.Hash][]string{}}
		for commit, err := range j.repo.History(head.Old) {
			if more = options.Limit > 0 && len(entries) == options.Limit; more || cmp.Or(err, ctx.Err()) != nil {
				return cmp.Or(err, ctx.Err())
			}
			entry, err := j.logEntry(commit, options, search)
			if err != nil {
				return err
			} else if entry == nil {
				continue
			}
			for ref, hash := range tags {
				if hash == commit.Hash {
					entry.Tags = append(entry.Tags, strings.TrimPrefix(ref, gitops.TagPrefix))
				}
			}
			slices.Sort(entry.Tags)
			entries = append(entries, *entry)
		}
		return nil
	})
	return entries, more, err
}

// logEntry describes a commit, or returns nil if the options leave it out.
func (j *job) logEntry(commit *gitops.Commit, options LogOptions, search *lineSearch) (*LogEntry, error) {
	changes, err := j.ownChanges(commit, options.Paths)
	if err != nil || len(changes) == 0 && len(options.Paths) > 0 {
		return nil, err
	}
	var matches []Match
	if options.Grep != "" {
		if matches, err = search.in(changes); err != nil || len(matches) == 0 {
			return nil, err
		}
	}
	return &LogEntry{
		Commit: commit.Hash.String(), Time: commit.When, Machine: cmp.Or(trailer(commit, machineTrailer), commit.Author),
		Subject: secrets.Mask("", commit.Subject()), Tags: []string{}, Changes: describe(changes), Matches: matches,
		Losses: append([]string{}, trailers(commit, lossTrailer)...),
	}, nil
}

// ownChanges lists what a commit changed in the paths. A merge has changed only what differs from all its parents.
func (j *job) ownChanges(commit *gitops.Commit, paths []string) ([]gitops.Change, error) {
	tree, err := j.repo.TreeOf(commit.Parent())
	if err != nil {
		return nil, err
	}
	changes, err := j.repo.DiffWithin(tree, commit.Tree, paths)
	for _, parent := range commit.Parents[min(1, len(commit.Parents)):] {
		other, treeErr := j.repo.TreeOf(parent)
		differs, diffErr := j.repo.DiffWithin(other, commit.Tree, paths)
		err = cmp.Or(err, treeErr, diffErr)
		changes = slices.DeleteFunc(changes, func(change gitops.Change) bool {
			return !slices.ContainsFunc(differs, func(c gitops.Change) bool { return c.Path == change.Path })
		})
	}
	return changes, err
}

// storedText returns a version as text, or false if it is binary or too large.
func (j *job) storedText(version gitops.Version) (string, bool, error) {
	if !version.HasBlob() {
		return "", version.Mode != gitops.Submodule, nil
	}
	return asText(j.repo.Blob(version.Hash))
}

func asText(data []byte, err error) (string, bool, error) {
	if errors.Is(err, gitops.ErrTooLarge) {
		return "", false, nil
	}
	if content := text.Decode(data); !strings.Contains(content, "\x00") {
		return content, true, err
	}
	return "", false, err
}

// SavedPaths lists the files in the last backup. It serves shell completion, and so gives nothing rather than an error.
func (m *Machine) SavedPaths(w workspace.Workspace) (paths []string) {
	_ = m.read(w, func(j *job) error {
		files, err := j.repo.Staged("")
		paths = pathsOf(files)
		return err
	})
	return paths
}
