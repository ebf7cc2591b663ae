package history

import (
	"context"
	"slices"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/gitops/lines"
	"openclaw-ws/openclaw/gitops/worktree"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/machine"
	"openclaw-ws/openclaw/workspace/report"
	"openclaw-ws/openclaw/workspace/snapshot"
	"openclaw-ws/openclaw/workspace/store"
	"openclaw-ws/openclaw/workspace/vault"
)

// FileDiff is how one file changed.
type FileDiff struct {
	report.Change
	Patch string `json:"patch"`
	Note  string `json:"note,omitempty"` // why there is no patch
}

// Diff compares two revisions. With fewer it compares the live files with one, or with the last backup. Secrets are masked.
func Diff(ctx context.Context, m *machine.Machine, w workspace.Workspace, revisions []string, paths workspace.Selection) ([]FileDiff, error) {
	diffs := []FileDiff{}
	err := m.Read(w, func(s *store.Store) error {
		var commits [2]gitops.Hash
		for i, revision := range append(slices.Clone(revisions), "HEAD", "HEAD")[:2] {
			var err error
			if commits[i], err = Resolve(s, revision); err != nil {
				return err
			}
		}
		sealed, viewer, policy, err := openVault(m, s)
		if err != nil {
			return err
		}
		changes, err := between(s.Repo, viewer, commits[0], commits[1])
		if err != nil {
			return err
		}
		if len(revisions) < 2 {
			source, err := m.Source(s, policy)
			if err != nil {
				return err
			}
			live, err := snapshot.Take(ctx, source, snapshot.Options{Base: commits[1]})
			if err != nil {
				return err
			}
			changes = upToLive(changes, sealed.Claim(live, source.MaxSize), viewer, worktree.At(w.Path, s.Git))
		}
		for _, change := range changes {
			if !paths.Has(change.Path) {
				continue
			}
			diff, err := diffFile(viewer, change)
			if err != nil {
				return err
			}
			diffs = append(diffs, diff)
		}
		return nil
	})
	return diffs, err
}

func between(repo *gitops.Repo, viewer *vault.Viewer, from, to gitops.Hash) ([]gitops.Change, error) {
	var trees [2]gitops.Hash
	for i, commit := range []gitops.Hash{from, to} {
		var err error
		if trees[i], err = repo.TreeOf(commit); err != nil {
			return nil, err
		}
	}
	stored, err := repo.Diff(trees[0], trees[1])
	if err != nil {
		return nil, err
	}
	return viewer.Changes(from, to, stored)
}

// upToLive carries changes that end at the last backup on to the files as they are now, those held for a secret included.
func upToLive(saved []gitops.Change, live *snapshot.Snapshot, viewer *vault.Viewer, tree *worktree.Tree) []gitops.Change {
	var undone, held []gitops.Change
	for _, change := range saved {
		undone = append(undone, gitops.Change{Path: change.Path, New: change.Old})
	}
	for _, hold := range live.Held {
		if !hold.Secret {
			continue
		}
		if file, err := tree.Look(hold.Name); err == nil {
			held = append(held, gitops.Change{Path: hold.Name, New: file.Version})
		}
	}
	before := viewer.Stored(live.Base.Commit, live.Base.Files).Files.Apply(undone)
	return before.Compare(viewer.Live(live).Files.Apply(held))
}

func diffFile(viewer *vault.Viewer, change gitops.Change) (FileDiff, error) {
	diff := FileDiff{Change: report.Describe(change)[0]}
	diff.Path = secrets.Mask("", diff.Path)
	if secrets.IsCredentialFile(change.Path) {
		diff.Note = "a credential file"
		return diff, nil
	}
	before, err := viewer.Read(gitops.File{Path: change.Path, Version: change.Old})
	if err != nil {
		return diff, err
	}
	after, err := viewer.Read(gitops.File{Path: change.Path, Version: change.New})
	switch {
	case before.Sealed, after.Sealed:
		diff.Note = "sealed in the vault; put the recovery key in " + machine.VaultKeyVariable + " to see it"
	case before.Binary, after.Binary:
		diff.Note = "binary or very large"
	default:
		diff.Patch = lines.Unified(secrets.Mask(change.Path, before.Content), secrets.Mask(change.Path, after.Content))
		if diff.Patch == "" {
			diff.Note = "no visible difference: its mode, its encoding or a masked secret"
		}
	}
	return diff, err
}
