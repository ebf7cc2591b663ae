package backup

import (
	"iter"
	"slices"
	"time"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/guard"
	"openclaw-ws/openclaw/workspace/report"
	"openclaw-ws/openclaw/workspace/snapshot"
	"openclaw-ws/openclaw/workspace/store"
	"openclaw-ws/openclaw/workspace/vault"
)

// lossWindow is how far back the guard looks for a slow loss, and how long a flag is shown.
const lossWindow = 7 * 24 * time.Hour

// judgement is a snapshot that has passed the guard.
type judgement struct {
	snapshot *snapshot.Snapshot // without what was withheld
	changes  []gitops.Change    // in plain paths
	wipe     string
	withheld []string
	losses   []report.Loss // new ones
	flagged  []report.Loss // earlier ones that still stand
}

// judge puts a snapshot before the guard, which sees sealed files like any others, and gives the same verdict with or without the key.
func judge(s *store.Store, v *vault.Vault, live *snapshot.Snapshot, past *journal, options Options) (judgement, error) {
	viewer := v.Viewer(vault.NoKey)
	base, now := viewer.Stored(live.Base.Commit, live.Base.Files), viewer.Live(live)
	judged := judgement{snapshot: live, changes: base.Files.Compare(now.Files)}
	if options.AcceptLoss {
		return judged, nil
	}
	judged.flagged = standingLosses(s, viewer, past.Losses, judged.changes)
	before, stored := base, live.Base.Files
	if last := s.LastJudged(base.Commit, past.Pushed); last != base.Commit {
		var err error
		if stored, err = s.Repo.Files(last); err != nil {
			return judged, err
		}
		before = viewer.Stored(last, stored)
	} else if len(judged.changes) == 0 {
		return judged, nil
	}
	wasWiped := s.IsWiped() || past.Wiped
	if options.Intended && !wasWiped {
		return judged, nil
	}
	verdict, err := guard.Judge(guard.Case{
		Workspace: s.Workspace, Before: before, After: now, Earlier: earlier(s.Repo, viewer, before.Commit), WasWiped: wasWiped,
	})
	if err != nil {
		return judged, err
	}
	for _, loss := range verdict.Losses {
		judged.losses = append(judged.losses, flag(s.Workspace, loss))
	}
	if verdict.Wipe != "" {
		judged.wipe = verdict.Wipe
		judged.snapshot, judged.withheld = withhold(s.Workspace, live, stored, verdict)
		judged.changes = live.Base.Files.Compare(judged.snapshot.Files)
	}
	return judged, nil
}

// withhold puts back, in the clear and in the vault, what a wipe took from the stored files.
func withhold(w workspace.Workspace, live *snapshot.Snapshot, good gitops.Files, verdict guard.Verdict) (*snapshot.Snapshot, []string) {
	var undo []gitops.Change
	var withheld []string
	for _, change := range verdict.Withheld {
		withheld = append(withheld, change.Path)
		for _, name := range []string{change.Path, workspace.SealedPath(change.Path)} {
			undo = append(undo, gitops.Change{Path: name, New: good.Find(name).Version})
		}
	}
	for _, change := range verdict.Rescued {
		if !slices.ContainsFunc(live.Sealed, func(file gitops.File) bool { return file.Hash == change.New.Hash }) {
			undo = append(undo, change)
		}
	}
	kept := live.With(undo)
	kept.Sealed = nil
	for _, file := range live.Sealed {
		if slices.Contains(withheld, file.Path) {
			kept.Held = append(kept.Held, snapshot.NewHold(file.Path, "the vault keeps its version from before the reset", "run "+w.Command("restore")))
		} else {
			kept.Sealed = append(kept.Sealed, file)
		}
	}
	return kept, withheld
}

// earlier yields the states that one path has had on tip's own line within the window, each once.
func earlier(repo *gitops.Repo, viewer *vault.Viewer, tip gitops.Hash) func(string) iter.Seq[guard.Backup] {
	const mostBackups = 1000
	return func(path string) iter.Seq[guard.Backup] {
		return func(yield func(guard.Backup) bool) {
			scope, hash := vault.Scope([]string{path}), tip
			var newer gitops.Hash // the tree of the state that was yielded last
			for range mostBackups {
				commit, err := repo.Commit(hash)
				if err != nil { // the start of history; damage shows in the push
					return
				}
				isFlagged := slices.ContainsFunc(store.LossesOf(commit), func(flag store.Flag) bool { return workspace.Within(path, flag.Path) })
				isRestored := store.RecordOf(commit).RestoredFrom != ""
				isFlagged = isFlagged || isRestored
				if changes, _ := repo.DiffWithin(newer, commit.Tree, scope); len(changes) > 0 || isFlagged {
					files, _ := repo.FilesWithin(hash, scope)
					if !yield(guard.Backup{View: viewer.Stored(hash, files), Flagged: isFlagged, Restored: isRestored}) {
						return
					}
				}
				if time.Since(commit.When) > lossWindow {
					return
				}
				newer, hash = commit.Tree, commit.Parent()
			}
		}
	}
}

// flag gives a loss the command that undoes it, and nothing else.
func flag(w workspace.Workspace, loss guard.Loss) report.Loss {
	const mostNamed = 20
	flagged := report.Loss{Path: loss.Path, Lost: loss.Lost, Lines: loss.Lines, Files: loss.Files, Good: gitops.Short(loss.Good), When: time.Now()}
	switch {
	case loss.Files == 0, len(loss.Gutted) > mostNamed:
		flagged.Restore = w.Command("restore", loss.Path, "--at", flagged.Good)
	case len(loss.Gutted) == 0:
		flagged.Restore = w.Command("restore", loss.Path)
	default:
		flagged.Restore = w.Command("restore", append(loss.Gutted, "--at", flagged.Good)...)
		if loss.Files > len(loss.Gutted) {
			flagged.Restore += " and " + w.Command("restore", loss.Path)
		}
	}
	return flagged
}

// standingLosses drops the flags that have aged, and those whose file has just been made good.
func standingLosses(s *store.Store, viewer *vault.Viewer, flagged []report.Loss, changes []gitops.Change) []report.Loss {
	return slices.DeleteFunc(slices.Clone(flagged), func(loss report.Loss) bool {
		if time.Since(loss.When) > lossWindow {
			return true
		}
		i := slices.IndexFunc(changes, func(change gitops.Change) bool { return change.Path == loss.Path })
		if i < 0 {
			return false
		}
		// What cannot be found or read is nothing to restore.
		commit, _ := s.Repo.Resolve(loss.Good)
		files, _ := s.Repo.FilesWithin(commit, vault.Scope([]string{loss.Path}))
		good, _ := viewer.Read(viewer.Stored(commit, files).Files.Find(loss.Path))
		now, _ := viewer.Read(gitops.File{Path: loss.Path, Version: changes[i].New})
		return guard.IsMended(loss.Path, good, now)
	})
}
