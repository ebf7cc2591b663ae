package choice

import (
	"cmp"
	"context"

	"openclaw-ws/openclaw/secrets/cipher"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/machine"
	"openclaw-ws/openclaw/workspace/recovery"
	"openclaw-ws/openclaw/workspace/store"
	"openclaw-ws/openclaw/workspace/vault"
)

// underLock runs a small change that needs no whole session.
func underLock(ctx context.Context, m *machine.Machine, w workspace.Workspace, work func(*store.Store) error) error {
	return m.Read(w, func(s *store.Store) error {
		unlock, err := store.Lock(ctx, w)
		if err != nil {
			return err
		}
		defer unlock()
		return work(s)
	})
}

// editPolicy changes what travels with the backup.
func editPolicy(ctx context.Context, m *machine.Machine, w workspace.Workspace, edit func(*workspace.Policy) error) error {
	return underLock(ctx, m, w, func(s *store.Store) error {
		policy, err := s.Policy()
		if err != nil {
			return err
		}
		return w.EditPolicy(policy, edit)
	})
}

// SetSchedule records the schedule in a workspace, so that it travels. An empty spec removes it.
func SetSchedule(ctx context.Context, m *machine.Machine, w workspace.Workspace, spec string, sync bool) error {
	return editPolicy(ctx, m, w, func(policy *workspace.Policy) error {
		policy.Schedule, policy.Sync = spec, sync
		return nil
	})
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
func EnableVault(ctx context.Context, m *machine.Machine, w workspace.Workspace) (Vault, error) {
	var key string
	err := editPolicy(ctx, m, w, func(policy *workspace.Policy) (err error) {
		policy.Recipient = cmp.Or(policy.Recipient, cipher.RecipientOf(m.Host.Getenv(machine.VaultKeyVariable)))
		for _, other := range m.Covered() {
			theirs, _ := other.Policy() // its own backup reports a broken one
			policy.Recipient = cmp.Or(policy.Recipient, theirs.Recipient)
		}
		if policy.Recipient != "" {
			return nil
		}
		if key, policy.Recipient, err = cipher.NewKey(); err == nil {
			m.KeepVaultKey(policy.Recipient, key)
		}
		return err
	})
	if err != nil {
		return Vault{}, err
	}
	state, err := VaultOf(m, w)
	state.Key = key
	return state, err
}

// VaultOf reports on a workspace's vault.
func VaultOf(m *machine.Machine, w workspace.Workspace) (state Vault, _ error) {
	err := m.Read(w, func(s *store.Store) error {
		policy, err := s.Policy()
		if err != nil {
			return err
		}
		state = Vault{Enabled: policy.Recipient != "", Recipient: policy.Recipient}
		state.HasKey = state.Enabled && cipher.RecipientOf(m.VaultKey(policy.Recipient)) == policy.Recipient
		sealed, err := recovery.SealedIn(s)
		state.Files, state.Locked = sealed.Paths(), vault.Open(s, policy).Locked(sealed).Paths()
		return err
	})
	return state, err
}
