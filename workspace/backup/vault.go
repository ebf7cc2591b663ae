package backup

import (
	"cmp"
	"context"
	"slices"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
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
