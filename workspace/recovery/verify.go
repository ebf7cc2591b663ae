// Package recovery holds the jobs that get things back, or prove that they would come back: restore, sync, unlock, archives and verify.
package recovery

import (
	"bytes"
	"context"
	"errors"
	"os"
	"time"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/secrets/cipher"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/backup"
	"openclaw-ws/openclaw/workspace/coverage"
	"openclaw-ws/openclaw/workspace/machine"
	"openclaw-ws/openclaw/workspace/replica"
	"openclaw-ws/openclaw/workspace/report"
	"openclaw-ws/openclaw/workspace/snapshot"
	"openclaw-ws/openclaw/workspace/store"
	"openclaw-ws/openclaw/workspace/vault"
)

// Verified is the outcome of a verify. Its Changes are where the live files differ from the backup.
type Verified struct {
	*report.Result
	Objects int `json:"objects"`
	Opened  int `json:"opened"` // sealed files that were decrypted
	// Fault is what is wrong with the backup itself, as against its being behind the live files.
	Fault *fault.Problem `json:"fault,omitempty"`
}

// IsVerifyDue reports whether the schedule should prove a workspace's backup: weekly, and daily while that fails.
func IsVerifyDue(m *machine.Machine, w workspace.Workspace) bool {
	due := false
	backup.Look(m, w, func(s *backup.Session) error {
		last, period := s.Store.Ledger().Verified, 7*24*time.Hour
		if last.Problem != nil {
			period = 24 * time.Hour
		}
		due = last.Remote != s.Result.Remote || !replica.Recent(last.When, period)
		return nil
	})
	return due
}

// Verify is a migrate that writes nothing. It fetches the backup afresh, checks every object, opens the
// vault if the key is at hand, and compares what came with every byte of the live files.
func Verify(ctx context.Context, m *machine.Machine, w workspace.Workspace) *Verified {
	verified := new(Verified)
	verified.Result = backup.Locked(ctx, m, w, func(s *backup.Session) error {
		head, err := s.Store.Head()
		if err != nil {
			return err
		}
		if _, err := s.Store.Repo.Check(ctx, []gitops.Hash{head.Old}); err != nil {
			return err
		}
		err = verified.drill(ctx, s, head.Old)
		if errors.Is(err, replica.ErrCorrupt) {
			verified.Fault = fault.Describe(err)
		} else if err != nil {
			return err
		}
		last := store.Verification{Remote: s.Result.Remote, When: time.Now(), Problem: verified.Fault}
		if err := errors.Join(err, s.Store.EditLedger(func(ledger *store.Ledger) { ledger.Verified = last })); err != nil {
			return err
		}
		return compareWithLive(ctx, s)
	})
	return verified
}

func (v *Verified) drill(ctx context.Context, s *backup.Session, tip gitops.Hash) error {
	dir := s.Store.Repo.Path("openclaw/verify")
	defer os.RemoveAll(dir)
	fresh, objects, err := s.Replica.Drill(ctx, dir)
	if err != nil {
		return err
	}
	defer fresh.Close()
	v.Objects = objects
	tips, err := replica.TipsIn(fresh, s.Store.Branch())
	if err != nil {
		return err
	}
	if s.Result.Pushed, err = fresh.Contains(tip, tips...); err != nil {
		return err
	}
	if !s.Result.Pushed || tip.IsZero() {
		return warnUnpushed(s, fresh, tip)
	}
	if tips[0] != tip {
		s.Result.Warn("the remote has all that is here, but its branch "+s.Store.Branch()+" has other work, so a migrate would give other files",
			"merge the two with "+s.Store.Workspace.Command("sync"))
	}
	files, err := fresh.Files(tip)
	if err != nil {
		return err
	}
	if err := files.CheckSafe(); err != nil {
		return err
	}
	return v.openVault(s, fresh, vault.Sealed(files))
}

func warnUnpushed(s *backup.Session, fresh *gitops.Repo, tip gitops.Hash) error {
	message := "the remote does not have the latest backup"
	if believed, _ := s.Replica.StandingOf(tip); believed != replica.Unpushed {
		message = "the remote was rewound: it no longer has commit " + gitops.Short(tip) + ", which it had confirmed"
	}
	s.Result.Pushed = false
	s.Result.Warn(message, "send it with "+s.Store.Workspace.Command("backup"))
	return s.Replica.Disbelieve(fresh)
}

// openVault decrypts each sealed file, and compares it with what was sealed. Without the key, it can only check that each is an age file.
func (v *Verified) openVault(s *backup.Session, fresh *gitops.Repo, sealed gitops.Files) error {
	if len(sealed) == 0 {
		return nil
	}
	key := s.Machine.VaultKey(s.Policy.Recipient)
	for _, file := range sealed {
		err := checkSealed(s.Vault, fresh, file, key)
		if _, isDamage := errors.AsType[*gitops.DamageError](err); isDamage {
			return err
		}
		switch {
		case err != nil && v.Fault == nil:
			v.Fault = &fault.Problem{
				Message: file.Path + " would not come back from the vault: " + err.Error(),
				Remedy:  "check the recovery key; if it is right, delete " + workspace.SealedPath(file.Path) + " where the live file is, and back up there",
			}
		case err == nil && key != "":
			v.Opened++
		}
	}
	if key == "" {
		s.Result.Notice("the vault's files are intact, but were not opened: its key is not on this machine", "to prove the key too, put it in "+machine.VaultKeyVariable)
	}
	return nil
}

func checkSealed(v *vault.Vault, repo *gitops.Repo, file gitops.File, key string) error {
	if key == "" {
		var data bytes.Buffer
		if err := repo.CopyBlob(&data, file.Hash); err != nil {
			return err
		}
		return cipher.CheckHeader(&data)
	}
	plain, err := vault.Decrypt(repo, key, file.Hash)
	if err != nil {
		return err
	}
	if sealed, content := v.Stem(file.Path); sealed == file.Hash && content != gitops.HashBlob(plain) {
		return errors.New("it is not what was sealed")
	}
	return nil
}

func compareWithLive(ctx context.Context, s *backup.Session) error {
	w := s.Store.Workspace
	saved, err := s.Backup(ctx, backup.Options{Until: backup.Judged, Reread: true})
	if err != nil {
		return err
	}
	if changed := len(s.Result.Changes); changed > 0 {
		s.Doubt()
		s.Result.Warn("the live files differ from the backup in "+text.Count(changed, "file"), "run "+w.Command("backup"))
	}
	warnOfCore(s, saved.Snapshot)
	return nil
}

// warnOfCore counts the parts of this agent that are in no backup as a difference.
func warnOfCore(s *backup.Session, live *snapshot.Snapshot) {
	w := s.Store.Workspace
	for _, gap := range append(coverage.Unsaved(w, live, nil), coverage.References(w, live.Files, live.Pointers, live.IsLeftOut)...) {
		if gap.Core {
			s.Result.Warn(gap.Problem().Message, gap.Remedy)
		}
	}
}
