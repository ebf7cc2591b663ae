package backup

import (
	"cmp"
	"context"
	"slices"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/workspace"
)

// editPolicy changes what travels with the backup, under the workspace's lock.
func (m *Machine) editPolicy(ctx context.Context, w workspace.Workspace, edit func(*workspace.Policy) error) error {
	if !IsInitialised(w) {
		return m.notInitialised(w)
	}
	unlock, err := lockWorkspace(ctx, w)
	if err != nil {
		return err
	}
	defer unlock()
	return w.EditPolicy(edit)
}

// SetSchedule records the schedule in a workspace, so that it travels. An empty spec removes it.
func (m *Machine) SetSchedule(ctx context.Context, w workspace.Workspace, spec string, sync bool) error {
	return m.editPolicy(ctx, w, func(policy *workspace.Policy) error {
		policy.Schedule, policy.Sync = spec, sync
		return nil
	})
}

// Include brings an ignored path into backups.
func (m *Machine) Include(ctx context.Context, w workspace.Workspace, name string) *Result {
	return m.run(ctx, w, func(j *job) error {
		if !disk.Exists(w.File(name)) {
			return fault.Errorf("there is no %s in %s", name, w.Path).Fix("%s lists what is left out", j.command("status"))
		}
		if secrets.IsCredentialFile(name) {
			j.notice(name+" is a credential file, so backups will hold it back", "back it up encrypted with "+j.command("vault enable"))
		}
		return w.Include(name, m.walkOptions(w, j.git))
	})
}

// Exclude leaves a path out of future backups. The live files and their history stay.
func (m *Machine) Exclude(ctx context.Context, w workspace.Workspace, name string) *Result {
	return m.run(ctx, w, func(j *job) error {
		if len(j.scan.Text("", name)) > 0 {
			return fault.Errorf("that name holds a secret, which would go into .gitignore").Fix("rename the file")
		}
		if name == workspace.PolicyFile || within(name, workspace.VaultDir) {
			return fault.Errorf("%s is part of the backup itself", name).Fix("exclude the files that it is about")
		}
		if err := cmp.Or(j.repo.CheckIdle(), w.Exclude(name)); err != nil {
			return err
		}
		if j.policy.Recipient != "" && secrets.IsCredentialFile(name) {
			j.notice("the vault still backs up ignored credential files, encrypted", "to keep one out of it too, exclude a folder that holds it")
		}
		// As in git, a rule has no hold on a file that is saved already, so a commit drops it.
		head, err := j.head()
		if err != nil {
			return err
		}
		base, err := j.repo.Baseline(head.Old)
		if err != nil {
			return err
		}
		s := &survey{base: base, files: slices.DeleteFunc(slices.Clone(base.Files), func(f gitops.File) bool { return within(f.Path, name) })}
		if s.changes = base.Files.Compare(s.files); len(s.changes) == 0 {
			return nil
		}
		batch := j.repo.NewBatch()
		defer batch.Discard()
		if head.New, err = j.commit(batch, s, j.message("Stop backing up "+oneLine(name), s), head.Old); err != nil {
			return err
		}
		j.Commit, j.Changes = head.New.String(), describe(s.changes)
		j.notice("earlier backups still hold "+name, "")
		return j.repo.Advance(batch, head, s.files)
	})
}
