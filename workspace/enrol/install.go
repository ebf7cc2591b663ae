package enrol

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/gitops/remote"
	"openclaw-ws/openclaw/gitops/worktree"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/backup"
	"openclaw-ws/openclaw/workspace/recovery"
	"openclaw-ws/openclaw/workspace/replica"
	"openclaw-ws/openclaw/workspace/report"
	"openclaw-ws/openclaw/workspace/restore"
	"openclaw-ws/openclaw/workspace/store"
	"openclaw-ws/openclaw/workspace/vault"
)

// incomingWorkspace is one workspace on its way here.
type incomingWorkspace struct {
	*migration
	result *Migrated

	branch  string
	repo    *gitops.Repo
	tip     gitops.Hash
	last    []*gitops.Commit // each machine's newest
	record  store.Record     // of the newest of those, which describes the workspace
	staging *restore.Staging
}

func (in *incomingWorkspace) close() {
	if in.repo != nil {
		in.repo.Close()
	}
	if in.staging != nil {
		in.staging.Close()
	}
	_ = os.RemoveAll(in.scratch)
}

// fetch fills a scratch repository, because only the history says where the workspace belongs.
func (in *incomingWorkspace) fetch(ctx context.Context, s remote.Session, branch string) (err error) {
	in.close()
	in.branch, in.tip = branch, s.Refs()[gitops.BranchRef(branch)]
	in.result = &Migrated{
		Result:       report.New(workspace.Workspace{Agent: strings.TrimPrefix(branch, replica.AgentPrefix)}),
		MentionsHome: []string{}, NotBrought: []string{}, Unmerged: []string{},
	}
	in.result.Remote, in.result.Branch = in.address.URL, branch
	if in.repo, err = gitops.Init(in.scratch, store.DefaultBranch, false); err != nil {
		return err
	}
	in.repo.Progress = in.machine.Progress
	if err := replica.FetchBranch(ctx, s, in.repo, branch); err != nil {
		return err
	}
	if in.last, err = store.LastCommits(in.repo, in.tip, ""); err != nil {
		return err
	}
	if len(in.last) > 0 {
		in.record = store.RecordOf(in.last[0])
	}
	return nil
}

// install builds the workspace beside its place, checking each file against its hash, and then renames it.
func (in *incomingWorkspace) install(ctx context.Context) error {
	m, result := in.machine, in.result
	place, err := in.destination()
	w := place.workspace
	result.Agent, result.Path = w.Agent, w.Path
	if err != nil {
		return err
	}
	if err := errors.Join(m.CheckLocation(w), replica.CheckApart(w, in.address)); err != nil {
		return err
	}
	files, err := in.repo.Files(in.tip)
	if err != nil {
		return err
	}
	if err := errors.Join(files.CheckSafe(), in.listUnmerged()); err != nil {
		return err
	}
	if in.staging, err = restore.Stage(ctx, w, m.Host.DataDir()); err != nil {
		return err
	}
	if err := in.build(ctx, files); err != nil {
		return err
	}
	if result.SetAside, err = in.staging.Publish(ctx, m.Inner(w)); err != nil {
		return err
	}
	if err := m.Config.Edit(ctx, func() error { return place.register(m.Config, in.record.SharedWith) }); err != nil {
		return err
	}
	result.Commit, result.Files = in.tip.String(), len(files)
	result.Pushed = true
	opened := backup.Locked(ctx, m, w, func(s *backup.Session) error {
		s.NoteArrival(in.tip)
		result.Schedule, result.Sync = s.Policy.Schedule, s.Policy.Sync
		if err := recovery.OpenArrived(s, vault.Sealed(files), m.VaultKeyOrAsk); err != nil {
			return err
		}
		return in.nameWhatIsMissing(s, files)
	})
	result.Add(opened.Notes)
	result.Written, result.Error = opened.Written, opened.Error
	return nil
}

func (in *incomingWorkspace) build(ctx context.Context, files gitops.Files) (err error) {
	in.repo.Close()
	root := in.staging.Path
	if err := disk.MoveTree(in.scratch, filepath.Join(root, ".git")); err != nil {
		return err
	}
	if in.repo, err = gitops.Open(filepath.Join(root, ".git")); err != nil {
		return err
	}
	defer in.repo.Close()
	in.repo.Progress = in.machine.Progress
	local := in.branch
	if strings.Contains(local, "/") {
		local = store.DefaultBranch
	}
	settings := append(settingsFor(in.machine, in.repo, local, in.branch), in.repo.ProbeFileSystem()...)
	if err := replica.PointAt(in.repo, replica.Origin{URL: in.address.URL, AllowPublic: in.options.AllowPublic}, settings...); err != nil {
		return err
	}
	if err := in.writeFiles(ctx, worktree.At(root, in.repo.Config), files); err != nil {
		return err
	}
	if local != store.DefaultBranch {
		if err := in.repo.SetHeadRef(gitops.BranchRef(local)); err != nil {
			return err
		}
	}
	if err := installHook(in.machine, in.repo, in.git, &in.result.Notes); err != nil {
		return err
	}
	return in.repo.Advance(in.repo.NewBatch(), gitops.Update{Ref: gitops.BranchRef(local), New: in.tip}, files)
}

func (in *incomingWorkspace) writeFiles(ctx context.Context, tree *worktree.Tree, files gitops.Files) error {
	mentions := &mentions{}
	if old := in.record.Home; len(old) > 1 && old != in.machine.Config.Home {
		in.result.OldHome, mentions.home = old, []byte(old)
	}
	stop := disk.SyncAlong(tree.Root)
	skipped, err := restore.Populate(ctx, tree, in.repo, files, mentions.tap)
	if err := errors.Join(err, stop()); err != nil {
		return err
	}
	in.result.Add(skipped)
	in.result.MentionsHome = append(in.result.MentionsHome, slices.Sorted(slices.Values(mentions.files))...)
	for _, dir := range in.record.EmptyFolders {
		if gitops.CheckPath(dir, gitops.Folder) == nil && filepath.IsLocal(dir) && tree.Obstacle(dir+"/") == "" {
			_ = os.MkdirAll(filepath.Join(tree.Root, dir), 0o755) // nothing is lost with an empty folder
		}
	}
	return nil
}

func (in *incomingWorkspace) listUnmerged() error {
	known, err := in.repo.Refs(replica.TrackingPrefix + replica.MachinePrefix)
	if err != nil {
		return err
	}
	for _, ref := range slices.Sorted(maps.Keys(known)) {
		merged, err := in.repo.Contains(known[ref], in.tip)
		if err != nil {
			return err
		}
		if !merged {
			in.result.Unmerged = append(in.result.Unmerged, strings.TrimPrefix(ref, replica.TrackingPrefix))
		}
	}
	return nil
}
