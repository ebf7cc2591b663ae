package recovery

import (
	"slices"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/names"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/snapshot"
	"openclaw-ws/openclaw/workspace/store"
	"openclaw-ws/openclaw/workspace/vault"
)

// wanted is the versions that a restore is to bring back, by their plain paths. Where both lists
// have a file, the one in the clear is an older one, and better only than nothing.
type wanted struct {
	from          gitops.Hash
	clear, sealed gitops.Files
}

func (w wanted) has(name string) bool {
	return w.clear.Find(name).Exists() || w.sealed.Find(name).Exists()
}

func (w wanted) hasAny(target workspace.Target) bool {
	return slices.ContainsFunc(slices.Concat(w.clear, w.sealed), func(file gitops.File) bool { return target.Has(file.Path) })
}

// wantedAt returns the selected files as a commit has them.
func wantedAt(repo *gitops.Repo, commit gitops.Hash, paths workspace.Selection) (wanted, error) {
	files, err := repo.FilesWithin(commit, vault.Scope(paths.Scope()))
	isOther := func(file gitops.File) bool { return !paths.Has(file.Path) || workspace.IsVaultPath(file.Path) }
	sealed := slices.DeleteFunc(vault.Sealed(files), isOther)
	return wanted{from: commit, sealed: sealed, clear: slices.DeleteFunc(files, isOther)}, err
}

// checkNamed fails for a target that a backup does not have, unless going back to that backup undoes a restore of it.
func (w wanted) checkNamed(s *store.Store, paths workspace.Selection, at string) error {
	for _, target := range paths {
		switch {
		case w.hasAny(target):
		case at == "":
			return fault.Errorf("no backup has %s", target.Text).Fix("check the spelling; paths are relative to the workspace")
		case !precedesRestore(s, w.from):
			return fault.Errorf("%s is not in the backup at %s", target.Text, at).Fix("%s shows when it was there", s.Workspace.Command("log", target.Text))
		}
	}
	return nil
}

// precedesRestore reports whether a restore made the commit after this one.
func precedesRestore(s *store.Store, hash gitops.Hash) bool {
	for commit, err := range s.Repo.History(gitops.HeadOf(s.Workspace.Path)) {
		if err != nil || commit.Hash == hash {
			break
		}
		if commit.Parent() == hash && store.RecordOf(commit).RestoredFrom != "" {
			return true
		}
	}
	return false
}

// lostFinder goes back through history for the files that were deleted or emptied.
type lostFinder struct {
	store     *store.Store
	paths     workspace.Selection
	present   wanted
	isIgnored func(name string) bool

	decided       map[string]gitops.Hash // the commit in which each path was found
	clear, sealed []gitops.Change
}

// withLost adds each selected file that is missing or empty, as it last was. A file that was
// moved, or is left out on purpose, comes back only if it is asked for by name.
func (w wanted) withLost(s *store.Store, paths workspace.Selection, isIgnored func(string) bool) (wanted, error) {
	finder := &lostFinder{store: s, paths: paths, present: w, isIgnored: isIgnored, decided: map[string]gitops.Hash{}}
	isLastBackupEnough := len(w.clear)+len(w.sealed) > 0
	for hash := w.from; !hash.IsZero() && !finder.isDone(); {
		commit, err := s.Repo.Commit(hash)
		if err != nil {
			return w, err
		}
		found := len(finder.decided)
		if err := finder.search(commit); err != nil {
			return w, err
		}
		if found == 0 && len(finder.decided) > 0 && !isLastBackupEnough {
			w.from = commit.Parent()
		}
		hash = commit.Parent()
	}
	w.clear, w.sealed = w.clear.Apply(finder.clear), w.sealed.Apply(finder.sealed)
	for i := 0; i < len(w.clear); i++ { // a name that was once a file, and is now a folder
		if w.clear.Clashes(i) {
			w.clear = slices.Delete(w.clear, i, i+1)
			i--
		}
	}
	return w, nil
}

func (f *lostFinder) isWhole(name string) bool {
	file := f.present.clear.Find(name)
	return f.present.sealed.Find(name).Exists() || (file.Exists() && !snapshot.IsBlank(file.Hash))
}

// isDone reports whether every target is a single file, and has been found.
func (f *lostFinder) isDone() bool {
	return !slices.ContainsFunc(f.paths, func(t workspace.Target) bool { return !f.isWhole(t.Text) && f.decided[t.Text].IsZero() })
}

func (f *lostFinder) search(commit *gitops.Commit) error {
	repo := f.store.Repo
	before, err := repo.TreeOf(commit.Parent())
	if err != nil {
		return err
	}
	changes, err := repo.DiffWithin(before, commit.Tree, vault.Scope(f.paths.Scope()))
	if err != nil {
		return err
	}
	changes = slices.DeleteFunc(changes, func(c gitops.Change) bool { return !isLoss(c) })
	if len(changes) == 0 {
		return nil
	}
	all, err := repo.Diff(before, commit.Tree)
	arrived := map[gitops.Hash]bool{}
	for _, change := range all {
		arrived[change.New.Hash] = true
	}
	for _, change := range changes {
		name, isSealed := workspace.PlainPath(change.Path)
		if found := f.decided[name]; (!found.IsZero() && found != commit.Hash) || !f.wants(name, arrived[change.Old.Hash]) {
			continue
		}
		f.decided[name] = commit.Hash
		if isSealed {
			f.sealed = append(f.sealed, gitops.Change{Path: name, New: change.Old})
		} else {
			f.clear = append(f.clear, gitops.Change{Path: name, New: change.Old})
		}
	}
	return err
}

// isLoss reports whether a change deletes a file, or empties one.
func isLoss(change gitops.Change) bool {
	isEmptied := snapshot.IsBlank(change.New.Hash) && !snapshot.IsBlank(change.Old.Hash)
	return change.Old.Exists() && (!change.New.Exists() || isEmptied)
}

// hasContent reports whether a live file has more in it than a line ending.
func hasContent(file string) bool {
	const longestBlank = 8
	stat, err := disk.Lstat(file)
	if err != nil || stat.Size > longestBlank {
		return err == nil
	}
	content, err := disk.ReadOptional(file)
	return err != nil || !snapshot.IsBlank(gitops.HashBlob(content))
}

func (f *lostFinder) wants(name string, wasMoved bool) bool {
	if !f.paths.Has(name) || f.isWhole(name) || workspace.IsVaultPath(name) {
		return false
	}
	if slices.Contains(f.paths.Texts(), name) {
		return true
	}
	isNewer := hasContent(f.store.Workspace.File(name))
	isSpent := names.Original(name) != name || name == workspace.OnboardingFile
	if isNewer || isSpent || f.isIgnored(name) {
		return false
	}
	// A folder that is gone as a whole is asked for by name too.
	return !wasMoved || slices.ContainsFunc(f.paths, func(t workspace.Target) bool { return t.Has(name) && !f.present.hasAny(t) })
}
