// Package vault saves the files that hold secrets, encrypted, and shows them to the other steps under their plain paths.
package vault

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"slices"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/secrets/cipher"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/store"
)

const sealsFile = "openclaw/vault.json"

// seal remembers which live content a sealed file holds, because encrypting again would give other bytes.
type seal struct {
	Plain  string `json:"plain,omitempty"`
	Cipher string `json:"cipher,omitempty"`
	Lines  int    `json:"lines,omitempty"`
	// Replaces is the cipher before, which is still the file's if the run that wrote this was cut short.
	Replaces string `json:"replaces,omitempty"`
	// Locked marks a file whose newest version came from elsewhere and has not been opened here. The rest then
	// says what the live file stems from.
	Locked bool `json:"locked,omitempty"`
}

// Vault is the sealed part of one workspace.
type Vault struct {
	Recipient string // empty if the vault is off
	store     *store.Store
	seals     map[string]seal
}

// Open reads what this machine knows of a workspace's vault.
func Open(s *store.Store, policy workspace.Policy) *Vault {
	v := &Vault{Recipient: policy.Recipient, store: s, seals: map[string]seal{}}
	known, _ := disk.ReadJSON[map[string]seal](s.Repo.Path(sealsFile)) // without it, history says whose each file is
	maps.Copy(v.seals, known)
	return v
}

func (v *Vault) save() error { return disk.WriteJSON(v.store.Repo.Path(sealsFile), v.seals) }

// Sealed returns the encrypted versions among some stored files, under their plain paths.
func Sealed(files gitops.Files) gitops.Files {
	var sealed gitops.Files
	for _, file := range files.Under(workspace.VaultDir) {
		if name, ok := plainPath(file); ok {
			sealed = append(sealed, gitops.File{Path: name, Version: file.Version})
		}
	}
	sealed.Sort()
	return sealed
}

func plainPath(file gitops.File) (string, bool) {
	name, ok := workspace.PlainPath(file.Path)
	return name, ok && file.IsFile() && !workspace.IsOurs(name) && gitops.CheckPath(name, gitops.Regular) == nil
}

// Scope returns the stored paths that hold some plain ones. None stand for all.
func Scope(paths []string) []string {
	var stored []string
	for _, name := range paths {
		if name == "." {
			return nil
		}
		stored = append(stored, name, workspace.SealedPath(name), workspace.VaultDir+"/"+name)
	}
	return stored
}

// IsLocked reports whether a sealed file holds content that this machine has not had in the clear.
// No backup may replace or drop such a file.
func (v *Vault) IsLocked(sealed gitops.File) bool {
	known, hash := v.seals[sealed.Path], sealed.Hash.String()
	switch {
	case known.Locked:
		return true
	case known.Cipher == hash, known.Replaces == hash:
		return false
	}
	// Plain git brought it, or the record is lost. It is ours if we sealed it, and still have a file that may follow it.
	commit, _ := v.CommitOf(sealed) // damage counts as unknown
	return commit == nil || store.MachineOf(commit) != v.store.Machine() || !disk.Exists(v.store.Workspace.File(sealed.Path))
}

// Locked picks the locked ones among some sealed files.
func (v *Vault) Locked(sealed gitops.Files) gitops.Files {
	return slices.DeleteFunc(slices.Clone(sealed), func(file gitops.File) bool { return !v.IsLocked(file) })
}

// CommitOf returns the commit that brought a sealed version, or nil.
func (v *Vault) CommitOf(sealed gitops.File) (*gitops.Commit, error) {
	repo := v.store.Repo
	refs, err := repo.Refs("refs/remotes/")
	if err != nil {
		return nil, err
	}
	tips := []gitops.Hash{gitops.HeadOf(v.store.Workspace.Path)}
	for _, tip := range refs {
		tips = append(tips, tip)
	}
	for commit, err := range repo.History(tips...) {
		if err != nil {
			return nil, err
		}
		changes, err := repo.OwnChanges(commit, []string{workspace.SealedPath(sealed.Path)})
		if err != nil || (len(changes) == 1 && changes[0].New.Hash == sealed.Hash) {
			return commit, err
		}
	}
	return nil, nil
}

// Lock durably marks files whose sealed version is about to come from elsewhere.
func (v *Vault) Lock(names ...string) error {
	if len(names) == 0 {
		return nil
	}
	for _, name := range names {
		known := v.seals[name]
		known.Locked = true
		v.seals[name] = known
	}
	return v.save()
}

// Forget durably drops what is known of files that have left the vault.
func (v *Vault) Forget(names ...string) error {
	before := len(v.seals)
	for _, name := range names {
		delete(v.seals, name)
	}
	if len(v.seals) == before {
		return nil
	}
	return v.save()
}

// NoteOpened durably records that the live file now stems from a sealed version, whose content is plain.
func (v *Vault) NoteOpened(sealed gitops.File, plain []byte) error {
	v.seals[sealed.Path] = seal{Plain: gitops.HashBlob(plain).String(), Cipher: sealed.Hash.String(), Lines: bytes.Count(plain, []byte("\n"))}
	return v.save()
}

// Stem returns the last sealed version of a file that this machine had in the clear, and the name of that content.
func (v *Vault) Stem(name string) (sealed, plain gitops.Hash) {
	sealed, _ = gitops.ParseHash(v.seals[name].Cipher)
	plain, _ = gitops.ParseHash(v.seals[name].Plain)
	return sealed, plain
}

// Decrypt opens a sealed version in a repository.
func Decrypt(repo *gitops.Repo, key string, sealed gitops.Hash) ([]byte, error) {
	if key == "" {
		return nil, errors.New("there is no vault key here")
	}
	var data bytes.Buffer
	if err := repo.CopyBlob(&data, sealed); err != nil {
		return nil, err
	}
	reader, err := cipher.Open(&data, key)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}
