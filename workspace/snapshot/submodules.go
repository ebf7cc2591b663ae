package snapshot

import (
	"context"
	"maps"
	"math"
	"slices"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/workspace"
)

// referencedSubmodules returns the submodules of which the commit is all that need be recorded. One that has work
// of its own, or that the user included, is saved as files like any nested repository, and stays so.
func referencedSubmodules(ctx context.Context, source Source, saved func() gitops.Files) gitops.Files {
	declared := gitops.Submodules(source.Workspace.Path)
	if len(declared) == 0 {
		return nil
	}
	slices.Sort(declared)
	chosen, _ := disk.ReadOptional(source.Workspace.File(workspace.ChoicesFile)) // the walk reports one that cannot be read
	choices := workspace.ParseChoices(string(chosen))
	var modules gitops.Files
	for _, name := range slices.Compact(declared) {
		folder := workspace.Workspace{Path: source.Workspace.File(name)}
		head, old := gitops.HeadOf(folder.Path), saved().Find(name)
		switch {
		case gitops.CheckPath(name, gitops.Submodule) != nil, choices.Excludes(name + "/"):
		case old.Mode == gitops.Submodule && folder.IsEmpty():
			modules = append(modules, old)
		case head.IsZero(), saved().Holds(name, true), choices.Includes(name + "/"):
		case !hasOwnWork(ctx, source, folder, head):
			modules = append(modules, gitops.File{Path: name, Mode: gitops.Submodule, Hash: head})
		}
	}
	return modules
}

// hasOwnWork reports whether a submodule has edits or commits that its own remote lacks. In doubt it has.
func hasOwnWork(ctx context.Context, outer Source, folder workspace.Workspace, head gitops.Hash) bool {
	repo, err := gitops.Open(gitops.DirOf(folder.Path))
	if err != nil {
		return true
	}
	defer repo.Close()
	fetched, _ := repo.Refs("refs/remotes/") // unreadable counts as none
	if unpushed, err := repo.Missing([]gitops.Hash{head}, slices.Collect(maps.Values(fetched))); err != nil || len(unpushed) > 0 {
		return true
	}
	walk := workspace.WalkOptions{GlobalIgnore: outer.Walk.GlobalIgnore, GlobalAttributes: outer.Walk.GlobalAttributes}
	inner := Source{Workspace: folder, Repo: repo, Git: repo.Config, Walk: walk, MaxSize: math.MaxInt64, Progress: outer.Progress}
	s, err := Take(ctx, inner, Options{Base: head})
	return err != nil || len(s.Changes)+len(s.Held) > 0
}
