package restore

import (
	"errors"
	"strings"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/gitops/worktree"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/merge"
	"openclaw-ws/openclaw/workspace/vault"
)

// Unopened is a sealed file that stayed locked.
type Unopened struct {
	Path string
	Why  error
}

// Unlock decrypts sealed files into place, and keeps the edits made to their live files meanwhile. One that stays locked stops no other.
func (w *Writer) Unlock(v *vault.Vault, sealed gitops.Files, key string) ([]Unopened, error) {
	var unopened []Unopened
	for _, file := range sealed {
		plain, err := vault.Decrypt(w.store.Repo, key, file.Hash)
		if w.store.IsDamage(err) {
			return unopened, err
		}
		if err == nil {
			err = w.unlockFile(v, file, plain, key)
			if err != nil && !errors.Is(err, worktree.ErrObstructed) {
				return unopened, err
			}
		}
		if err != nil {
			unopened = append(unopened, Unopened{file.Path, err})
		} else if err := v.NoteOpened(file, plain); err != nil {
			return unopened, err
		}
	}
	return unopened, nil
}

// Unsealed returns the write of a decrypted file. Only the owner may read it, and a script stays one.
func Unsealed(seen gitops.File, sealed gitops.Version, content []byte) Write {
	mode := sealed.Mode
	if seen.Mode == gitops.Executable { // format version 1 kept no mode in the vault
		mode = seen.Mode
	}
	write := Unstored(seen, mode, content)
	write.Private = true
	return write
}

func (w *Writer) unlockFile(v *vault.Vault, sealed gitops.File, plain []byte, key string) error {
	name, err := w.placeFor(sealed)
	if err != nil {
		return err
	}
	repo := w.store.Repo
	seen, err := w.Look(name)
	if err != nil {
		return err
	}
	write := Unsealed(seen, sealed.Version, plain)
	_, lastOpened := v.Stem(name)
	if !seen.Exists() || seen.Hash == write.Version.Hash || seen.Hash == lastOpened {
		return w.Write(write)
	}
	isSaved := repo.Has(seen.Hash)
	write.Unsaved = !isSaved
	live, readErr := w.Read(name)
	stem, err := w.stemOf(v, sealed, key)
	if err != nil {
		return err
	}
	isBlank := strings.TrimSpace(string(live)) == "" || workspace.IsTemplate(name, string(live))
	isUnrelated := stem == nil && !isSaved && secrets.IsCredentialFile(name)
	if readErr != nil || isBlank || isUnrelated || string(live) == string(stem) {
		return w.Write(write)
	}
	if merged, clean := merge.Text(name, stem, plain, live); clean {
		write = Unsealed(seen, sealed.Version, merged)
		write.Unsaved = !isSaved
		return w.Write(write)
	}
	conflict := merge.NewConflict(name, "here", seen.Hash)
	copied, err := w.Look(conflict.Copy)
	if err != nil {
		return err
	}
	if !copied.Exists() {
		if err := w.Write(Unsealed(copied, seen.Version, live)); err != nil {
			return err
		}
	}
	w.Warn(conflict)
	write.Unsaved = false
	return w.Write(write)
}

// placeFor returns where a sealed file is opened. Where one machine made a file and another a folder, the folder keeps the name.
func (w *Writer) placeFor(sealed gitops.File) (string, error) {
	if blocker := w.Obstacle(sealed.Path); blocker != "" {
		if stat, _ := disk.Lstat(w.store.Workspace.File(blocker)); stat.Mode.IsRegular() {
			return sealed.Path, w.MoveAside(blocker)
		}
	}
	if entries, _ := disk.List(w.store.Workspace.File(sealed.Path)); len(entries) == 0 {
		return sealed.Path, nil
	}
	conflict := merge.NewConflict(sealed.Path, "vault", sealed.Hash)
	w.Warn(conflict)
	return conflict.Copy, nil
}

// stemOf returns the content that both a live file and a newer sealed version stem from, or nil.
// That is the version last opened here, or else the one in the clear when the file was sealed.
func (w *Writer) stemOf(v *vault.Vault, sealed gitops.File, key string) ([]byte, error) {
	repo := w.store.Repo
	if last, _ := v.Stem(sealed.Path); last != sealed.Hash && repo.Has(last) {
		if content, err := vault.Decrypt(repo, key, last); err == nil {
			return content, nil
		}
	}
	commit, err := v.CommitOf(sealed)
	if err != nil || commit == nil {
		return nil, err
	}
	version, err := repo.Lookup(commit.Tree, sealed.Path)
	if err != nil || !version.IsFile() {
		return nil, err
	}
	content, _ := repo.Blob(version.Hash) // one that is too large cannot be merged anyway
	return content, nil
}
