package choice

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/secrets/keyring"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/audit"
	"openclaw-ws/openclaw/workspace/machine"
	"openclaw-ws/openclaw/workspace/restore"
	"openclaw-ws/openclaw/workspace/store"
)

// Allow lets the value behind a fingerprint be backed up in its one file, and returns that file.
func Allow(ctx context.Context, m *machine.Machine, w workspace.Workspace, fingerprint string) (string, error) {
	found, err := locate(ctx, m, w, fingerprint)
	if err != nil {
		return "", err
	}
	return found.path, editPolicy(ctx, m, w, func(policy *workspace.Policy) error {
		policy.Allowed = append(policy.Allowed, workspace.Allowance{Digest: secrets.Digest(found.path, found.value), Path: found.path})
		return nil
	})
}

// Move puts the value behind a fingerprint in the keyring, and only then replaces it in its file with ${NAME}.
func Move(ctx context.Context, m *machine.Machine, w workspace.Workspace, fingerprint, variable string) (store.Moved, error) {
	found, err := locate(ctx, m, w, fingerprint)
	if err != nil {
		return store.Moved{}, err
	}
	moved := store.Moved{Path: found.path, Name: cmp.Or(variable, "SECRET_"+strings.ToUpper(fingerprint[:min(6, len(fingerprint))]))}
	return moved, underLock(ctx, m, w, func(s *store.Store) error {
		writer := restore.NewWriter(m, s)
		seen, err := writer.Look(found.path)
		if err != nil {
			return err
		}
		before, _ := writer.Read(found.path) // what cannot be read has no such value
		after, err := withReference(found.path, before, found.value, moved.Name)
		if err != nil || !seen.IsFile() {
			return fault.Errorf("%s was left alone: %w", found.path, cmp.Or(err, errNotText)).
				Fix("store the value with `openclaw ws secrets set %s` and edit the file yourself, or back it up encrypted with %s", moved.Name, w.Command("vault enable"))
		}
		if err := keep(m.Keyring(), moved.Name, found.value); err != nil {
			return err
		}
		err = s.EditLedger(func(ledger *store.Ledger) {
			if !slices.Contains(ledger.Moved, moved) {
				ledger.Moved = append(ledger.Moved, moved)
			}
		})
		if err != nil {
			return err
		}
		err = writer.Write(restore.Unstored(seen, seen.Mode, after))
		if errors.Is(err, gitops.ErrChanged) {
			return fault.Errorf("%s changed just now, and was left alone", found.path).Fix("run this again")
		}
		return err
	})
}

func keep(ring keyring.Keyring, name, value string) error {
	old, err := ring.Secret(name)
	switch {
	case err == nil && old != value:
		return fault.Errorf("the keyring has another value as %s", name).Fix("choose another name")
	case err != nil && !errors.Is(err, keyring.ErrNotFound):
		return err
	}
	return ring.SetSecret(name, value)
}

type secret struct{ path, value string }

// locate returns the file and value behind a fingerprint, looking in the live files and then in history.
func locate(ctx context.Context, m *machine.Machine, w workspace.Workspace, fingerprint string) (secret, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var found secret
	var once sync.Once
	scanner := m.Scanner(workspace.Policy{})
	scanner.Allowed = func(finding secrets.Finding, value string) bool {
		if finding.Fingerprint == fingerprint {
			once.Do(func() { found = secret{finding.Path, value} })
			stop()
		}
		return true
	}
	err := m.Read(w, func(s *store.Store) error {
		source, err := m.Source(s, workspace.Policy{})
		if err != nil {
			return err
		}
		source.Scanner = scanner
		if _, err := audit.Source(ctx, source, gitops.HeadOf(w.Path)); err != nil {
			return err
		}
		_, err = audit.NewVetter(s.Repo, scanner, source.MaxSize).History(ctx)
		return err
	})
	switch {
	case found.path != "":
		return found, nil
	case err != nil:
		return found, err
	}
	return found, fault.Errorf("no finding has that fingerprint").Fix("%s lists the present ones", w.Command("scan"))
}
