package recovery

import (
	"context"
	"slices"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/secrets/cipher"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/backup"
	"openclaw-ws/openclaw/workspace/machine"
	"openclaw-ws/openclaw/workspace/report"
	"openclaw-ws/openclaw/workspace/restore"
	"openclaw-ws/openclaw/workspace/store"
	"openclaw-ws/openclaw/workspace/vault"
)

// SealedIn lists the sealed files in a store's last commit.
func SealedIn(s *store.Store) (gitops.Files, error) {
	files, err := s.Repo.FilesWithin(gitops.HeadOf(s.Workspace.Path), []string{workspace.VaultDir})
	return vault.Sealed(files), err
}

// Unlock decrypts the sealed files that this machine has not opened, or has lost.
func Unlock(ctx context.Context, m *machine.Machine, w workspace.Workspace) *report.Result {
	return backup.Locked(ctx, m, w, func(s *backup.Session) error {
		if s.Policy.Recipient == "" {
			return fault.Errorf("this workspace has no vault").Fix("start one with %s", w.Command("vault enable"))
		}
		sealed, err := SealedIn(s.Store)
		if err != nil {
			return err
		}
		wanted := slices.DeleteFunc(sealed, func(file gitops.File) bool { return !s.Vault.IsLocked(file) && disk.Exists(w.File(file.Path)) })
		key := m.VaultKeyOrAsk(s.Policy.Recipient)
		writer := restore.NewWriter(m, s.Store)
		defer writer.Report(s.Result)
		unopened, err := writer.Unlock(s.Vault, wanted, key)
		if err != nil {
			return err
		}
		// Two machines may each have started a vault, so a key counts if it opens anything.
		if cipher.RecipientOf(key) != s.Policy.Recipient && len(unopened) == len(wanted) {
			return fault.Errorf("the key of this vault was not given").
				Fix("put the recovery key in %s, or run this in a terminal and type it", machine.VaultKeyVariable)
		}
		m.KeepVaultKey(cipher.RecipientOf(key), key)
		warnLocked(s, unopened)
		return nil
	})
}

// OpenArrived decrypts the sealed files that have just come from elsewhere. key gives "" if there is none.
func OpenArrived(s *backup.Session, sealed gitops.Files, key func(recipient string) string) error {
	if len(sealed) == 0 {
		return nil
	}
	if err := s.Vault.Lock(sealed.Paths()...); err != nil {
		return err
	}
	writer := restore.NewWriter(s.Machine, s.Store)
	defer writer.Report(s.Result)
	unopened, err := writer.Unlock(s.Vault, sealed, key(s.Policy.Recipient))
	warnLocked(s, unopened)
	return err
}

func warnLocked(s *backup.Session, unopened []restore.Unopened) {
	if len(unopened) == 0 {
		return
	}
	names := make([]string, len(unopened))
	for i, file := range unopened {
		names[i] = file.Path
	}
	s.Result.Warn(text.Count(len(unopened), "file")+" in the vault stayed locked ("+text.SomeOf(names)+"): "+unopened[0].Why.Error(),
		"run "+s.Store.Workspace.Command("vault unlock")+" with the recovery key; backups keep them intact meanwhile")
}
