package backup

import (
	"context"
	"slices"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/workspace"
)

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
