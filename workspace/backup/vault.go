package backup

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/secrets/vault"
	"openclaw-ws/openclaw/workspace"
)

// vaultKey finds the key for a recipient: in the environment, in the keyring or, if asked to, at the prompt.
func (m *Machine) vaultKey(recipient string, prompt bool) string {
	key := m.Host.Getenv("OPENCLAW_WS_VAULT_KEY")
	if key == "" && recipient != "" {
		key, _ = m.Keyring().Get("vault/" + recipient) // no keyring, no key
	}
	if key == "" && prompt && m.AskVaultKey != nil {
		key = m.AskVaultKey()
	}
	return key
}

// receiveSealed takes in sealed files that came from elsewhere. They are locked first, so
// that no backup replaces them, and opened if the key is at hand.
func (j *job) receiveSealed(paths []string, prompt bool) error {
	known, arrived := j.readSeals(), 0
	for _, path := range paths {
		if name, ok := plainPath(path); ok && disk.Exists(j.ws.File(path)) {
			known[name] = seal{Plain: known[name].Plain, Locked: true}
			arrived++
		}
	}
	if arrived == 0 {
		return nil
	}
	if err := cmp.Or(disk.WriteJSON(j.repo.Path(sealsFile), known), j.loadPolicy()); err != nil {
		return err
	}
	reason := "there is no vault key here"
	if key := j.vaultKey(j.policy.Recipient, prompt); key != "" {
		err := j.unlock(key, func(name string) bool { return known[name].Locked })
		if err == nil {
			return nil
		}
		reason = err.Error()
	}
	j.warn(text.Count(arrived, "file")+" in the vault stayed locked: "+reason, "run "+j.command("vault unlock")+" with the recovery key; backups keep them intact meanwhile")
	return nil
}

// sealedNames lists the files that the live vault holds.
func (j *job) sealedNames() ([]string, error) {
	names := []string{}
	err := filepath.WalkDir(j.ws.File(workspace.VaultDir), func(path string, entry os.DirEntry, err error) error {
		if name, ok := plainPath(filepath.ToSlash(path[len(j.ws.Path)+1:])); ok && err == nil && entry.Type().IsRegular() {
			names = append(names, name)
		}
		return err
	})
	if disk.Absent(err) {
		err = nil
	}
	return names, err
}

// unlock decrypts the wanted files into place.
func (j *job) unlock(key string, wanted func(name string) bool) error {
	names, err := j.sealedNames()
	if err != nil {
		return err
	}
	known := j.readSeals()
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return !wanted(name) }) {
		sealed, err := gitops.Live(j.ws.Path, sealedPath(name))
		if err != nil {
			return err
		}
		data, err := os.ReadFile(j.ws.File(sealed.Path))
		if err != nil {
			return err
		}
		plain, err := j.unseal(key, name, data)
		if err != nil {
			return err
		}
		known[name] = seal{Plain: plain.String(), Cipher: sealed.Hash.String()}
		if err := disk.WriteJSON(j.repo.Path(sealsFile), known); err != nil {
			return err
		}
	}
	return nil
}

// unseal writes one decrypted file, after keeping a private copy of anything else that is there.
func (j *job) unseal(key, name string, sealed []byte) (gitops.Hash, error) {
	reader, err := vault.Open(bytes.NewReader(sealed), key)
	if err != nil {
		return gitops.Hash{}, err
	}
	plain, err := io.ReadAll(reader)
	if err != nil {
		return gitops.Hash{}, fault.Errorf("%s is damaged: %w", sealedPath(name), err).Fix("restore an earlier version of it")
	}
	hash := gitops.HashBlob(plain)
	live, err := gitops.Live(j.ws.Path, name)
	if err != nil || live.Hash == hash {
		return hash, err
	}
	if blocker := gitops.Obstacle(j.ws.Path, name); blocker != "" {
		return hash, fault.Errorf("%s cannot be written, because %s is not a folder", name, blocker).Fix("move that away")
	}
	if live.Exists() && !j.repo.Has(live.Hash) {
		if err := j.keepCopy(name); err != nil {
			return hash, err
		}
	}
	j.Written = append(j.Written, describe([]gitops.Change{{Path: name, Old: live.Version, New: gitops.Version{Mode: gitops.Regular}}})...)
	return hash, disk.WriteFrom(j.ws.File(name), 0o600|os.FileMode(live.Mode)&0o100, disk.Bytes(plain))
}

// Vault is the state of a workspace's vault.
type Vault struct {
	Enabled   bool     `json:"enabled"`
	Recipient string   `json:"recipient,omitempty"`
	Key       string   `json:"key,omitempty"` // only when it is new
	HasKey    bool     `json:"has_key"`       // in the keyring or the environment
	Files     []string `json:"files"`
	Locked    []string `json:"locked"`
}

// EnableVault turns the vault on. Every workspace on a machine shares one key, so that there is one to keep.
func (m *Machine) EnableVault(ctx context.Context, w workspace.Workspace) (Vault, error) {
	var key string
	err := m.editPolicy(ctx, w, func(policy *workspace.Policy) (err error) {
		policy.Recipient = cmp.Or(policy.Recipient, vault.RecipientOf(m.Host.Getenv("OPENCLAW_WS_VAULT_KEY")))
		for _, other := range m.Covered() {
			theirs, _ := other.Policy() // its own backup reports a broken one
			policy.Recipient = cmp.Or(policy.Recipient, theirs.Recipient)
		}
		if policy.Recipient == "" {
			if key, policy.Recipient, err = vault.NewKey(); err == nil {
				_ = m.Keyring().Set("vault/"+policy.Recipient, key) // HasKey tells
			}
		}
		return err
	})
	if err != nil {
		return Vault{}, err
	}
	state, err := m.VaultOf(w)
	state.Key = key
	return state, err
}

// VaultOf reports on a workspace's vault.
func (m *Machine) VaultOf(w workspace.Workspace) (state Vault, err error) {
	err = m.read(w, func(j *job) error {
		recipient, known := j.policy.Recipient, j.readSeals()
		state = Vault{Enabled: recipient != "", Recipient: recipient}
		state.HasKey = state.Enabled && vault.RecipientOf(m.vaultKey(recipient, false)) == recipient
		state.Files, err = j.sealedNames()
		state.Locked = slices.DeleteFunc(slices.Clone(state.Files), func(name string) bool { return !known[name].Locked })
		return err
	})
	return state, err
}

// UnlockVault decrypts the sealed files that this machine has not opened, or has lost.
func (m *Machine) UnlockVault(ctx context.Context, w workspace.Workspace) *Result {
	return m.run(ctx, w, func(j *job) error {
		if j.policy.Recipient == "" {
			return fault.Errorf("this workspace has no vault").Fix("start one with %s", j.command("vault enable"))
		}
		key := m.vaultKey(j.policy.Recipient, true)
		if vault.RecipientOf(key) != j.policy.Recipient {
			return fault.Errorf("the key of this vault was not given").Fix("put the recovery key in OPENCLAW_WS_VAULT_KEY, or run this in a terminal and type it")
		}
		known := j.readSeals()
		_ = m.Keyring().Set("vault/"+j.policy.Recipient, key) // a convenience, where there is a keyring
		return j.unlock(key, func(name string) bool { return known[name].Cipher == "" || !disk.Exists(w.File(name)) })
	})
}
