// Package choice records what the user decides about a backup: what is in it, what is no secret, where it goes, and when.
package choice

import (
	"context"
	"slices"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/host"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/backup"
	"openclaw-ws/openclaw/workspace/machine"
	"openclaw-ws/openclaw/workspace/report"
	"openclaw-ws/openclaw/workspace/snapshot"
	"openclaw-ws/openclaw/workspace/store"
)

// Include brings what is left out into backups, and checks that the next one will take it.
func Include(ctx context.Context, m *machine.Machine, w workspace.Workspace, target workspace.Target) *report.Result {
	return backup.Locked(ctx, m, w, func(s *backup.Session) error {
		if !target.IsPattern() && !disk.Exists(w.File(target.Text)) {
			return fault.Errorf("there is no %s in %s", target.Text, w.Path).Fix("%s lists what is left out", w.Command("status"))
		}
		if err := record(s, target, true); err != nil {
			return err
		}
		live, err := s.Snapshot(ctx, snapshot.Options{Base: gitops.HeadOf(w.Path)})
		if err != nil {
			return err
		}
		return checkIncluded(s, target, live)
	})
}

func checkIncluded(s *backup.Session, target workspace.Target, live *snapshot.Snapshot) error {
	w := s.Store.Workspace
	var stillOut []string
	for _, omission := range live.LeftOutFiles() {
		if target.Has(omission.Path) {
			stillOut = append(stillOut, omission.Path+" ("+omission.Reason+")")
		}
	}
	isTaken := slices.ContainsFunc(slices.Concat(live.Files, live.Sealed), func(file gitops.File) bool { return target.Has(file.Path) })
	for _, held := range live.Held {
		if target.Has(held.Name) {
			isTaken = true
			s.Result.Notice(held.Path+" is held back all the same: "+held.Reason, held.Remedy)
		}
	}
	_, leadsInside := host.Within(host.RealPath(w.Path), host.RealPath(w.File(target.Text)))
	switch {
	case live.Files.Find(target.Text).Mode == gitops.Symlink && !leadsInside:
		return fault.Errorf("%s is a link out of the workspace, and only the link can be backed up", target.Text).Fix("move what it points to into its place")
	case len(stillOut) > 0 && !isTaken:
		return fault.Errorf("nothing of %s can be backed up: %s", target.Text, text.SomeOf(stillOut)).Fix("name a file itself with %s", w.Command("include", "PATH"))
	case len(stillOut) > 0:
		s.Result.Notice("still left out there: "+text.SomeOf(stillOut), "name one itself to have it too")
	case !isTaken && target.IsPattern():
		s.Result.Warn("no file matches "+target.Text+" yet; one inside a folder that is left out does not count", "to have such a folder, run "+w.Command("include", "FOLDER"))
	}
	return nil
}

// record writes a choice, once it is sure that the job can be finished.
func record(s *backup.Session, target workspace.Target, include bool) error {
	if len(s.Scanner.Text("", target.Text)) > 0 {
		return fault.Errorf("that name holds a secret, which would go into the backup's rules").Fix("rename the file")
	}
	if err := s.Store.Repo.CheckIdle(); err != nil {
		return err
	}
	source, err := s.Machine.Source(s.Store, s.Policy)
	if err != nil {
		return err
	}
	if err := source.Workspace.Choose(target, include, source.Walk); err != nil {
		return err
	}
	return source.Workspace.TellGit(target, include, source.Walk)
}

// Exclude leaves a target out of future backups, in the clear and sealed. The live files and their history stay.
func Exclude(ctx context.Context, m *machine.Machine, w workspace.Workspace, target workspace.Target) *report.Result {
	return backup.Locked(ctx, m, w, func(s *backup.Session) error {
		if workspace.IsOurs(target.Text) {
			return fault.Errorf("%s is part of the backup itself", target.Text).Fix("exclude the files that it is about")
		}
		if err := record(s, target, false); err != nil {
			return err
		}
		dropped, err := drop(s, target)
		switch {
		case err != nil:
			return err
		case dropped:
			s.Result.Notice("earlier backups still hold "+target.Text, "")
		case !target.IsPattern() && !disk.Exists(w.File(target.Text)):
			s.Result.Notice("there is no "+target.Text+" in the workspace yet", "")
		}
		return nil
	})
}

// drop commits the removal of a target's files, which plain git would go on saving, together with the choice itself.
// It reports whether there were any.
func drop(s *backup.Session, target workspace.Target) (bool, error) {
	repo := s.Store.Repo
	head, err := s.Store.Head()
	if err != nil {
		return false, err
	}
	base, err := repo.Baseline(head.Old)
	if err != nil {
		return false, err
	}
	files := slices.DeleteFunc(slices.Clone(base.Files), func(file gitops.File) bool {
		isMatch := target.Has(file.Path) || (file.Mode == gitops.Submodule && target.Has(file.Path+"/"))
		return isMatch && !workspace.IsOurs(file.Path)
	})
	wasSaved := len(files) < len(base.Files)
	batch := repo.NewBatch()
	defer batch.Discard()
	if files, err = withChoices(s, batch, files); err != nil {
		return false, err
	}
	changes := report.Describe(base.Files.Compare(files)...)
	if len(changes) == 0 {
		return false, nil
	}
	record := s.Machine.Record(s.Store)
	if last, _ := store.LastCommits(repo, head.Old, s.Store.Machine()); len(last) > 0 { // damage shows in the commit
		earlier := store.RecordOf(last[0])
		record.Held, record.Gaps = earlier.Held, earlier.Gaps
	}
	message := record.Message("Stop backing up "+store.OneLine(secrets.Mask("", target.Text)), changes)
	if head.New, err = s.Store.Commit(batch, store.Draft{Base: base, Files: files, Parents: []gitops.Hash{head.Old}, Message: message}); err != nil {
		return false, err
	}
	s.Result.Commit, s.Result.Changes = head.New.String(), changes
	return wasSaved, repo.Advance(batch, head, files)
}

// withChoices adds the choices file, so that an exclusion holds even if that file is lost before the next backup.
func withChoices(s *backup.Session, batch *gitops.Batch, files gitops.Files) (gitops.Files, error) {
	content, err := disk.ReadOptional(s.Store.Workspace.File(workspace.ChoicesFile))
	if err != nil {
		return nil, err
	}
	if findings, err := s.Scanner.File(workspace.ChoicesFile, disk.Bytes(content)); err != nil || len(findings) > 0 {
		return files, err // the next backup reports the secret
	}
	hash, err := batch.AddBlob(content)
	return files.Apply([]gitops.Change{{Path: workspace.ChoicesFile, New: gitops.Version{Mode: gitops.Regular, Hash: hash}}}), err
}

// LeaveOut records that an agent is meant to have no backup.
func LeaveOut(ctx context.Context, m *machine.Machine, w workspace.Workspace) error {
	return m.Config.Edit(ctx, func() error { return m.Config.LeaveOut(w) })
}
