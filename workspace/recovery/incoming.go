package recovery

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/gitops/worktree"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/merge"
	"openclaw-ws/openclaw/workspace/restore"
	"openclaw-ws/openclaw/workspace/snapshot"
)

// incoming is a merge that the live files have yet to follow.
type incoming struct {
	before  *snapshot.Snapshot
	files   gitops.Files
	changes []gitops.Change
	started time.Time // when the snapshot was begun
}

// bringIn makes the live files follow a merge. A file that cannot be saved is left alone, and marked as behind.
func (y *syncer) bringIn(ctx context.Context, in incoming) error {
	writes, unsealed, err := y.leaveVault(in)
	if err != nil {
		return err
	}
	var behind []gitops.Change
	var arrived, left []string
	for _, change := range in.changes {
		name, isSealed := workspace.PlainPath(change.Path)
		switch {
		case isSealed && change.New.Exists():
			arrived = append(arrived, name)
		case isSealed:
			left = append(left, name)
		case slices.Contains(unsealed, change.Path):
			continue
		}
		write, waits, err := y.writeFor(in, change)
		switch {
		case err != nil:
			return err
		case waits:
			behind = append(behind, change)
		default:
			writes = append(writes, write)
		}
	}
	if err := y.markBehind(behind, in.before); err != nil {
		return err
	}
	// They are locked first, so that no backup replaces them with what is here.
	if err := y.session.Vault.Lock(arrived...); err != nil {
		return err
	}
	y.arrived = append(y.arrived, arrived...)
	unwritten, err := y.writer.Apply(ctx, writes, in.files)
	if err != nil {
		return err
	}
	for _, name := range unwritten {
		in.files.MarkUnwritten(name)
	}
	if err := y.keepBesideFolders(in); err != nil {
		return err
	}
	return y.session.Vault.Forget(left...)
}

// keepBesideFolders copies each new file whose place is taken by a folder with unsaved work.
// Once that work is saved, the folder takes the name in the backup too.
func (y *syncer) keepBesideFolders(in incoming) error {
	for _, change := range in.changes {
		isInside := func(name string) bool { return strings.HasPrefix(name, change.Path+"/") }
		hasHeld := slices.ContainsFunc(in.before.Held, func(held snapshot.Hold) bool { return isInside(held.Name) })
		if !change.New.IsFile() || (!hasHeld && !in.before.Sealed.Holds(change.Path, true)) {
			continue
		}
		if err := y.keepCopy(change.Path, change.New); err != nil {
			return err
		}
	}
	return nil
}

// keepCopy writes another machine's version beside what is here.
func (y *syncer) keepCopy(name string, version gitops.Version) error {
	conflict := merge.NewConflict(name, "remote", version.Hash)
	copied, err := y.writer.Look(conflict.Copy)
	if err != nil {
		return err
	}
	y.writer.Warn(conflict)
	return y.writer.Write(restore.Write{Seen: copied, Version: version, Unsaved: true})
}

// leaveVault returns the writes for the sealed files that the other machine has deleted, or taken the secret out of.
func (y *syncer) leaveVault(in incoming) (writes []restore.Write, names []string, _ error) {
	for _, sealed := range in.before.Sealed {
		if in.files.Find(workspace.SealedPath(sealed.Path)).Exists() {
			continue
		}
		seen, err := y.writer.Look(sealed.Path)
		if err != nil {
			return nil, nil, err
		}
		if seen.Hash != sealed.Hash {
			return nil, nil, gitops.ErrChanged
		}
		names = append(names, sealed.Path)
		version := in.files.Find(sealed.Path).Version
		if version.Exists() || !y.isExcludedIn(in.files, sealed.Path) {
			writes = append(writes, restore.Write{Seen: seen, Version: version, Unsaved: true})
		}
	}
	return writes, names, nil
}

func (y *syncer) isExcludedIn(files gitops.Files, name string) bool {
	choices, _ := y.session.Store.Repo.Blob(files.Find(workspace.ChoicesFile).Hash) // what cannot be read excludes nothing
	return workspace.ParseChoices(string(choices)).Excludes(name)
}

// writeFor returns the write that brings in one change, or reports that the change has to wait.
func (y *syncer) writeFor(in incoming, change gitops.Change) (_ restore.Write, waits bool, _ error) {
	s, name := y.session, change.Path
	w := s.Store.Workspace
	seen, err := y.writer.Look(name)
	write := restore.Write{Seen: seen, Version: change.New}
	switch {
	case err == nil && seen.Hash == change.New.Hash && s.Store.Git.ModeFor(change.New.Mode, seen.Mode) == change.New.Mode:
		return restore.Write{Seen: seen, Version: seen.Version}, false, nil
	case in.before.IsHeld(name), in.before.Sealed.Find(name).Exists(), in.before.Sealed.Find(y.writer.Obstacle(name)).Exists():
		return write, true, nil
	case err != nil:
		return write, false, err
	case seen.Hash == change.Old.Hash, !seen.Exists(), workspace.IsVaultPath(name):
		return write, false, nil
	case w.FilterOf(name, s.Machine.WalkOptions(w, s.Store.Git)) == workspace.OtherFilter:
		s.Result.Warn("another machine changed "+name+", which only its git filter can write", "run `git checkout -- "+name+"` in the workspace")
		return restore.Write{Seen: seen, Version: seen.Version}, false, nil
	case !seen.Stat.SettledBy(in.started) && !in.before.IsLeftOut(name):
		return write, false, gitops.ErrChanged
	}
	// The snapshot saw these bytes and did not save them, so waiting would not help.
	write.Unsaved = true
	return write, false, nil
}

func (y *syncer) markBehind(changes []gitops.Change, before *snapshot.Snapshot) error {
	s := y.session
	files, err := s.Store.Behind()
	if err != nil {
		return err
	}
	var added []gitops.Change
	for _, change := range changes {
		if !change.New.Exists() {
			continue
		}
		if !files.Find(change.Path).Exists() {
			stem := change.Old
			if !stem.IsFile() {
				stem = gitops.Version{Mode: gitops.Regular, Hash: gitops.HashBlob(nil)}
			}
			added = append(added, gitops.Change{Path: change.Path, New: stem})
		}
		if before.IsHeld(change.Path) {
			s.Result.Warn(change.Path+" is held here, so another machine's changes to it are waiting", "once it can be saved, run "+s.Store.Workspace.Command("sync")+" again")
		}
	}
	return s.Store.SetBehind(files.Apply(added))
}

// catchUp opens what is locked, if the key is at hand, and merges the waiting changes into the files that are no longer held.
func (y *syncer) catchUp() ([]restore.Unopened, error) {
	s := y.session
	sealed, err := SealedIn(s.Store)
	if err != nil {
		return nil, err
	}
	var unopened []restore.Unopened
	if locked := s.Vault.Locked(sealed); len(locked) > 0 {
		if unopened, err = y.writer.Unlock(s.Vault, locked, s.Machine.VaultKey(s.Policy.Recipient)); err != nil {
			return nil, err
		}
	}
	behind, err := s.Store.Behind()
	if err != nil || len(behind) == 0 {
		return unopened, err
	}
	// A plain git commit since then has the live file, and not what is waiting to be merged into it.
	saved, err := s.Store.Repo.Files(s.Store.LastJudged(gitops.HeadOf(s.Store.Workspace.Path), ""))
	if err != nil {
		return nil, err
	}
	for _, stem := range behind {
		isLocked := slices.ContainsFunc(unopened, func(file restore.Unopened) bool { return file.Path == stem.Path })
		done, err := y.catchUpFile(stem, saved.Find(stem.Path).Version, s.Policy.Recipient != "" && !isLocked)
		if err != nil && !errors.Is(err, worktree.ErrObstructed) {
			return nil, err
		}
		if done && err == nil {
			behind = behind.Apply([]gitops.Change{{Path: stem.Path}})
			if err := s.Store.SetBehind(behind); err != nil {
				return nil, err
			}
		}
	}
	return unopened, nil
}

// canBeSaved returns a live file's content, unless a backup would still hold it for a secret or could not read it.
func (y *syncer) canBeSaved(name string, canSeal bool) ([]byte, bool) {
	content, err := y.writer.Read(name)
	if err != nil {
		return nil, false
	}
	findings, _ := y.session.Scanner.File(name, disk.Bytes(content)) // memory cannot fail
	return content, len(findings) == 0 || canSeal
}

func (y *syncer) catchUpFile(stem gitops.File, newest gitops.Version, canSeal bool) (done bool, _ error) {
	name, repo := stem.Path, y.session.Store.Repo
	if !newest.Exists() {
		return true, nil
	}
	if blocker := y.writer.Obstacle(name); blocker != "" { // a file here, and a folder there
		if _, ok := y.canBeSaved(blocker, canSeal); !ok {
			return false, nil
		}
		if err := y.writer.MoveAside(blocker); err != nil {
			return false, err
		}
	}
	seen, err := y.writer.Look(name)
	if err != nil {
		return false, nil //nolint:nilerr // it is still unreadable
	}
	if !seen.Exists() || seen.Hash == newest.Hash {
		return true, y.writer.Write(restore.Write{Seen: seen, Version: newest})
	}
	own, ok := y.canBeSaved(name, canSeal)
	if !ok && seen.Stat.Size <= disk.MaxSettingsSize {
		return false, nil
	}
	base, baseErr := repo.Blob(stem.Hash)
	theirs, theirErr := repo.Blob(newest.Hash)
	if merged, clean := merge.Text(name, base, own, theirs); ok && clean && errors.Join(baseErr, theirErr) == nil {
		return true, y.writer.Write(restore.Unstored(seen, seen.Mode, merged))
	}
	return true, y.keepCopy(name, newest)
}
