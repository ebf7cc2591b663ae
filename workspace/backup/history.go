package backup

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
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

// Match is a line that appeared or vanished.
type Match struct {
	Path     string `json:"path"`
	Line     string `json:"line"`
	Appeared bool   `json:"appeared"`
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
		for commit, err := range j.repo.History(head.Old) {
			if more = options.Limit > 0 && len(entries) == options.Limit; more || cmp.Or(err, ctx.Err()) != nil {
				return cmp.Or(err, ctx.Err())
			}
			entry, err := j.logEntry(commit, options)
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
func (j *job) logEntry(commit *gitops.Commit, options LogOptions) (*LogEntry, error) {
	changes, err := j.ownChanges(commit, options.Paths)
	if err != nil || len(changes) == 0 && len(options.Paths) > 0 {
		return nil, err
	}
	var matches []Match
	if options.Grep != "" {
		if matches, err = j.grep(changes, options.Grep); err != nil || len(matches) == 0 {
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

func (j *job) grep(changes []gitops.Change, needle string) ([]Match, error) {
	needle = strings.ToLower(needle)
	var matches []Match
	for _, change := range changes {
		var sides [2][]string
		for i, version := range []gitops.Version{change.Old, change.New} {
			content, _, err := j.storedText(version)
			if err != nil {
				return nil, err
			}
			if !strings.Contains(strings.ToLower(content), needle) {
				continue
			}
			for line := range strings.Lines(secrets.Mask(change.Path, content)) {
				if strings.Contains(strings.ToLower(line), needle) {
					sides[i] = append(sides[i], strings.TrimSpace(line))
				}
			}
		}
		for i, lines := range sides {
			for _, line := range lines {
				if !slices.Contains(sides[1-i], line) {
					matches = append(matches, Match{change.Path, line, i == 1})
				}
			}
		}
	}
	return matches, nil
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

// FileDiff is how one file changed.
type FileDiff struct {
	FileChange
	Patch string `json:"patch"`
	Note  string `json:"note,omitempty"` // why there is no patch
}

// Diff compares two revisions. With fewer it compares the live files with one, or with the last backup. Secrets are masked.
func (m *Machine) Diff(ctx context.Context, w workspace.Workspace, revisions, paths []string) (diffs []FileDiff, err error) {
	diffs = []FileDiff{}
	err = m.read(w, func(j *job) error {
		changes, err := j.changesBetween(ctx, revisions)
		if err != nil {
			return err
		}
		live := len(revisions) < 2
		for _, change := range changes {
			if selects(paths, change.Path) {
				diff, err := j.diffFile(change, live)
				if diffs = append(diffs, diff); err != nil {
					return err
				}
			}
		}
		return nil
	})
	return diffs, err
}

// changesBetween compares two revisions, or one with the files as they are now, those held for a secret included.
func (j *job) changesBetween(ctx context.Context, revisions []string) ([]gitops.Change, error) {
	var commits [2]gitops.Hash
	var trees [2]gitops.Hash
	for i, revision := range append(slices.Clone(revisions), "HEAD", "HEAD")[:2] {
		var err error
		if commits[i], err = j.resolve(revision); err == nil {
			trees[i], err = j.repo.TreeOf(commits[i])
		}
		if err != nil {
			return nil, err
		}
	}
	saved, err := j.repo.Diff(trees[0], trees[1])
	if err != nil || len(revisions) == 2 {
		return saved, err
	}
	s, err := j.survey(ctx, commits[1], nil)
	if err != nil {
		return nil, err
	}
	for i, change := range saved {
		saved[i].New = change.Old
	}
	var held []gitops.Change
	for _, h := range s.held {
		if len(h.Findings) > 0 {
			if file, err := gitops.Live(j.ws.Path, h.name); err == nil {
				held = append(held, gitops.Change{Path: h.name, New: file.Version})
			}
		}
	}
	return s.base.Files.Apply(saved).Compare(s.files.Apply(held)), nil
}

func (j *job) diffFile(change gitops.Change, live bool) (FileDiff, error) {
	diff := FileDiff{FileChange: describe([]gitops.Change{change})[0]}
	if diff.Path = secrets.Mask("", diff.Path); secrets.IsCredentialFile(change.Path) {
		diff.Note = "a credential file"
		return diff, nil
	}
	before, wasText, err := j.storedText(change.Old)
	if err != nil {
		return diff, err
	}
	var after string
	var isText bool
	if live && change.New.HasBlob() && !j.repo.Has(change.New.Hash) {
		after, isText, err = asText(readLive(j.ws.File(change.Path)))
	} else {
		after, isText, err = j.storedText(change.New)
	}
	if !wasText || !isText {
		diff.Note = "binary or very large"
	} else if diff.Patch = gitops.UnifiedDiff(secrets.Mask(change.Path, before), secrets.Mask(change.Path, after)); diff.Patch == "" {
		diff.Note = "no visible difference: its mode, its encoding or a masked secret"
	}
	return diff, err
}

func readLive(path string) ([]byte, error) {
	stat, err := disk.Lstat(path)
	if err != nil {
		return nil, err
	}
	content, err := gitops.ReadContent(path, stat)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return content.Bytes()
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
