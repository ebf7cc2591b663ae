package backup

import (
	"context"
	"slices"
	"time"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/workspace/audit"
	"openclaw-ws/openclaw/workspace/replica"
	"openclaw-ws/openclaw/workspace/report"
	"openclaw-ws/openclaw/workspace/snapshot"
	"openclaw-ws/openclaw/workspace/store"
)

// start is what a backup builds on.
type start struct {
	branch  gitops.Update
	parent  gitops.Hash    // the newest commit on the branch that may be pushed
	tainted *audit.Finding // what is wrong with those after it
}

func (s *Session) findStart(ctx context.Context) (start, error) {
	if err := s.Store.Repo.CheckIdle(); err != nil {
		return start{}, err
	}
	branch, err := s.Store.Head()
	if err != nil {
		return start{}, err
	}
	pushed, err := s.Store.Repo.Refs(replica.TrackingPrefix)
	if err != nil {
		return start{}, err
	}
	parent, tainted, err := s.Vetter.LastClean(ctx, branch.Old, pushed)
	return start{branch, parent, tainted}, err
}

// save seals and commits a judged snapshot. The data is made durable first, and the branch moves last.
func (s *Session) save(batch *gitops.Batch, from start, judged judgement, gaps gaps, options Options) (Saved, error) {
	if judged.wipe != "" { // before any commit can make the workspace look whole
		if err := s.Store.SetWiped(true); err != nil {
			return Saved{}, err
		}
	}
	live, err := s.Vault.Seal(judged.snapshot, batch, s.Scanner, judged.withheld)
	if err != nil {
		return Saved{}, err
	}
	standing := recordOf(s.Machine.Record(s.Store), live, gaps.recorded)
	record := standing
	record.RestoredFrom = options.RestoredFrom
	for _, loss := range judged.losses {
		record.Losses = append(record.Losses, store.Flag{Path: loss.Path, Good: loss.Good})
	}
	changes := report.Describe(judged.changes...)
	if len(changes) == 0 {
		changes = report.Describe(live.Changes...)
	}
	branch := from.branch
	branch.New = from.parent
	if len(live.Changes) > 0 || from.parent.IsZero() || !s.journal.hasRecorded(s.Store, from.parent, record) {
		draft := store.Draft{Base: live.Base, Files: live.Files, Parents: []gitops.Hash{from.parent}, Message: record.Message(options.Message, changes)}
		if branch.New, err = s.Store.Commit(batch, draft); err != nil {
			return Saved{}, err
		}
		s.Vetter.Trust(branch.New)
	}
	if err := s.advance(batch, branch, from.tainted, live); err != nil {
		return Saved{}, err
	}
	s.Result.Commit, s.Result.Held = branch.New.String(), live.HeldFiles()
	s.Result.Changes, s.Result.Losses = append(s.Result.Changes, changes...), append(s.Result.Losses, judged.losses...)
	s.journal.Losses, s.journal.Recorded = slices.Concat(judged.flagged, judged.losses), recordDigest(record)
	if options.Reread {
		s.journal.LastReread, s.journal.Doubted = time.Now(), false
	}
	saved := Saved{Tip: branch.New, Snapshot: live, Record: standing, Wiped: judged.wipe != ""}
	return saved, s.remember(saved, options.Tag)
}

// recordOf adds to a machine's record what a commit of a snapshot cannot show by itself.
func recordOf(record store.Record, live *snapshot.Snapshot, gaps []report.Gap) store.Record {
	record.EmptyFolders, record.Gaps = live.EmptyDirs[:min(len(live.EmptyDirs), maxEmptyFolders)], gaps
	for _, held := range live.Held {
		record.Held = append(record.Held, held.Path)
	}
	return record
}

// maxEmptyFolders bounds a list that every commit repeats.
const maxEmptyFolders = 100

func (s *Session) advance(batch *gitops.Batch, branch gitops.Update, tainted *audit.Finding, live *snapshot.Snapshot) error {
	repo := s.Store.Repo
	if tainted != nil {
		ref, err := audit.Quarantine(repo, branch.Old)
		if err != nil {
			return err
		}
		s.Result.Warn(tainted.Describe()+"; it and the commits after it stay on this machine, as "+ref+", and the clean present state is saved in their place",
			"see them with `git log "+ref+"`; "+s.Store.Workspace.Command("scan --history")+" lists every finding")
	}
	if branch.New == live.Base.Commit {
		batch.Discard()
	}
	if branch.New == branch.Old && !live.IndexBehind && !live.Base.IndexStale {
		return nil
	}
	return repo.Advance(batch, branch, live.Files)
}

// remember writes what goes with a commit and is not in it.
func (s *Session) remember(saved Saved, tag string) error {
	if tag != "" {
		if err := replica.AddTag(s.Store.Repo, tag, saved.Tip); err != nil {
			return err
		}
	}
	if err := s.Store.SetWiped(saved.Wiped); err != nil {
		return err
	}
	if rules := saved.Snapshot.Rules; !rules.Equal(s.Store.Ledger().Rules) {
		if err := s.Store.EditLedger(func(ledger *store.Ledger) { ledger.Rules = rules }); err != nil {
			return err
		}
	}
	w := s.Store.Workspace
	return w.HideFromGit(s.Machine.Inner(w))
}
