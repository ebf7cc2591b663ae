package vault

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/gitops/worktree"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/secrets/cipher"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/snapshot"
)

// Claim returns the snapshot with the files that belong in the vault counted as sealed, and no longer as held or left out. It writes nothing.
func (v *Vault) Claim(s *snapshot.Snapshot, maxSize int64) *snapshot.Snapshot {
	w := v.store.Workspace
	claimed := v.keepLocked(s)
	if v.Recipient == "" {
		return claimed
	}
	tree, sealed := worktree.At(w.Path, v.store.Git), Sealed(claimed.Files)
	names := Sealable(s, w)
	isClaimed := func(name string) bool {
		_, found := slices.BinarySearch(names, name)
		return found
	}
	claimed.Held = slices.DeleteFunc(claimed.Held, func(h snapshot.Hold) bool { return isClaimed(h.Name) })
	claimed.LeftOut = slices.DeleteFunc(slices.Clone(s.LeftOut), func(o workspace.Omission) bool { return isClaimed(o.Path) })
	for _, name := range names {
		if stat, _ := disk.Lstat(w.File(name)); stat.Size > maxSize || !stat.Mode.IsRegular() {
			claimed.Held = append(claimed.Held, snapshot.Unreadable(w, name, "only regular files within the size limit can be sealed"))
			continue
		}
		live, err := tree.Look(name)
		switch old := sealed.Find(name); {
		case err != nil:
			claimed.Held = append(claimed.Held, snapshot.Unreadable(w, name, disk.Reason(err)))
		case old.Exists() && v.IsLocked(old):
			claimed.Held = append(claimed.Held, snapshot.NewHold(name, "the vault has another version of it, still locked", "run "+w.Command("vault unlock")))
		case live.Exists():
			claimed.Sealed = append(claimed.Sealed, live)
		}
	}
	return claimed
}

// keepLocked puts back the locked files that are gone from the live vault, or damaged there.
func (v *Vault) keepLocked(s *snapshot.Snapshot) *snapshot.Snapshot {
	var kept []gitops.Change
	for _, change := range s.Changes {
		old := gitops.File{Path: change.Path, Version: change.Old}
		name, ok := plainPath(old)
		if ok && !s.Choices.Excludes(name) && v.IsLocked(gitops.File{Path: name, Version: change.Old}) {
			kept = append(kept, gitops.Change{Path: change.Path, New: change.Old})
		}
	}
	return s.With(kept)
}

// Sealable lists, in order, the files that belong in a vault. A secret in a name would show in the vault's own names.
func Sealable(s *snapshot.Snapshot, w workspace.Workspace) []string {
	var names []string
	for _, held := range s.Held {
		if held.Secret && held.Path == held.Name && !workspace.IsOurs(held.Name) {
			names = append(names, held.Name)
		}
	}
	names = append(names, Credentials(s, w)...)
	slices.Sort(names)
	return slices.Compact(names)
}

// Credentials lists the credential files that a rule leaves out, and the user did not exclude.
func Credentials(s *snapshot.Snapshot, w workspace.Workspace) []string {
	var names []string
	for _, omitted := range s.LeftOut {
		name := omitted.Path
		if strings.HasSuffix(name, "/") || omitted.Cause == workspace.ByChoice || !secrets.IsCredentialFile(name) {
			continue
		}
		if stat, err := disk.Lstat(w.File(name)); err == nil && stat.Mode.IsRegular() && secrets.Mask("", name) == name {
			names = append(names, name)
		}
	}
	return names
}

// Stale lists the sealed files of a claimed snapshot whose present content the vault does not have yet.
func (v *Vault) Stale(s *snapshot.Snapshot) gitops.Files {
	return slices.DeleteFunc(slices.Clone(s.Sealed), func(live gitops.File) bool {
		known, stored := v.seals[live.Path], s.Files.Find(workspace.SealedPath(live.Path))
		hasMode := v.store.Git.ModeFor(stored.Mode, live.Mode) == stored.Mode
		return known.Plain == live.Hash.String() && known.Cipher == stored.Hash.String() && hasMode
	})
}

// Vacated lists this machine's own sealed files whose live file is now gone, excluded, or saved in the clear.
func (v *Vault) Vacated(s *snapshot.Snapshot) []string {
	var names []string
	for _, sealed := range Sealed(s.Files) {
		isWanted := s.Sealed.Find(sealed.Path).Exists() || s.IsHeld(sealed.Path)
		if v.Recipient != "" && !isWanted && !v.IsLocked(sealed) {
			names = append(names, sealed.Path)
		}
	}
	return names
}

// Seal encrypts what is stale and drops what is vacated, in the live vault and in the batch. It leaves the spared paths as they were saved.
func (v *Vault) Seal(s *snapshot.Snapshot, batch *gitops.Batch, scanner *secrets.Scanner, spared []string) (*snapshot.Snapshot, error) {
	tree := worktree.At(v.store.Workspace.Path, v.store.Git)
	var changes []gitops.Change
	var holds []snapshot.Hold
	for _, live := range v.Stale(s) {
		if slices.Contains(spared, live.Path) {
			continue
		}
		version, err := v.sealFile(live, s.Files.Find(workspace.SealedPath(live.Path)), batch, scanner)
		if errors.Is(err, gitops.ErrChanged) || disk.Absent(err) {
			holds = append(holds, snapshot.NewHold(live.Path, "it keeps changing while it is read", "the next backup tries again"))
			continue
		}
		if err != nil {
			return nil, err
		}
		changes = append(changes, gitops.Change{Path: workspace.SealedPath(live.Path), New: version})
	}
	vacated := slices.DeleteFunc(v.Vacated(s), func(name string) bool { return slices.Contains(spared, name) })
	for _, name := range vacated {
		if seen, err := tree.Look(workspace.SealedPath(name)); err == nil {
			_ = tree.Remove(seen) // if it stays, it is backed up again
		}
		changes = append(changes, gitops.Change{Path: workspace.SealedPath(name)})
	}
	sealed := s.With(changes)
	sealed.Held = append(sealed.Held, holds...)
	return sealed, nil
}

// sealFile records a new sealed version before it puts that in place, so that a run which is cut short still knows both as its own.
func (v *Vault) sealFile(live, old gitops.File, batch *gitops.Batch, scanner *secrets.Scanner) (gitops.Version, error) {
	target := v.store.Workspace.File(workspace.SealedPath(live.Path))
	plain, err := gitops.ReadContent(v.store.Workspace.File(live.Path), live.Stat)
	if err != nil {
		return gitops.Version{}, err
	}
	defer plain.Close()
	mode := v.store.Git.ModeFor(old.Mode, plain.Mode)
	temp, sealed, err := v.encrypt(plain, target, mode, scanner)
	if err != nil {
		return gitops.Version{}, err
	}
	defer os.Remove(temp)
	err = batch.AddContent(sealed)
	sealed.Close()
	if err != nil {
		return gitops.Version{}, err
	}
	text, _ := snapshot.TextOf(plain.Bytes()) // the count only serves the guard's message
	v.seals[live.Path] = seal{Plain: plain.Hash.String(), Cipher: sealed.Hash.String(), Replaces: old.Hash.String(), Lines: text.Lines}
	if err := v.save(); err != nil {
		return gitops.Version{}, err
	}
	return gitops.Version{Mode: mode, Hash: sealed.Hash}, disk.Publish(temp, target)
}

// encrypt writes a temporary file beside target. Like all that is stored it is scanned, and
// made again in the rare case that its random bytes look like a key.
func (v *Vault) encrypt(plain *gitops.Content, target string, mode gitops.Mode, scanner *secrets.Scanner) (string, *gitops.Content, error) {
	const attempts = 8
	for range attempts {
		temp, err := disk.WriteTemp(filepath.Dir(target), os.FileMode(mode)&0o777, func(w io.Writer) error { return cipher.Seal(w, v.Recipient, plain.Copy) })
		if err != nil {
			return "", nil, err
		}
		sealed, err := gitops.ReadContent(temp, disk.Stat{})
		if err != nil {
			return "", nil, errors.Join(err, os.Remove(temp))
		}
		if findings, err := scanner.File("sealed.age", sealed.Copy); err == nil && len(findings) == 0 {
			return temp, sealed, nil
		}
		sealed.Close()
		_ = os.Remove(temp)
	}
	return "", nil, gitops.ErrChanged
}
