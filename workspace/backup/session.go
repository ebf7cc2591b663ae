package backup

import (
	"context"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/audit"
	"openclaw-ws/openclaw/workspace/machine"
	"openclaw-ws/openclaw/workspace/replica"
	"openclaw-ws/openclaw/workspace/report"
	"openclaw-ws/openclaw/workspace/snapshot"
	"openclaw-ws/openclaw/workspace/store"
	"openclaw-ws/openclaw/workspace/vault"
)

// Session is one job's open handles on a workspace, and the result that it fills in.
type Session struct {
	Machine *machine.Machine
	Store   *store.Store
	Replica *replica.Replica
	Result  *report.Result

	// These follow the policy, and are renewed with it.
	Policy  workspace.Policy
	Scanner *secrets.Scanner
	Vetter  *audit.Vetter
	Vault   *vault.Vault

	journal *journal
	// What the last snapshot and the last push had to say. A later one takes their place.
	condition report.Notes
	standing  replica.Standing
}

func newSession(m *machine.Machine, s *store.Store) (*Session, error) {
	session := &Session{Machine: m, Store: s, Result: report.New(s.Workspace), journal: readJournal(s.Repo)}
	session.Replica = replica.Of(m, s, &session.journal.Knowledge, &session.Result.Notes)
	session.Result.Branch, session.Result.Remote = s.Branch(), session.Replica.URL()
	return session, session.LoadPolicy()
}

// LoadPolicy reads the policy again, after a step that may have changed it.
func (s *Session) LoadPolicy() (err error) {
	s.Policy, err = s.Store.Policy()
	s.Scanner, s.Vault = s.Machine.Scanner(s.Policy), vault.Open(s.Store, s.Policy)
	s.Vetter = audit.NewVetter(s.Store.Repo, s.Scanner, s.Machine.Config.Settings.MaxFileSize)
	return err
}

// Snapshot takes a snapshot in which the files that the vault is to have count as sealed.
func (s *Session) Snapshot(ctx context.Context, options snapshot.Options) (*snapshot.Snapshot, error) {
	source, err := s.Machine.Source(s.Store, s.Policy)
	if err != nil {
		return nil, err
	}
	live, err := snapshot.Take(ctx, source, options)
	if err != nil {
		return nil, err
	}
	return s.Vault.Claim(live, source.MaxSize).KeepMoved(source), nil
}

func (s *Session) finish(err error) *report.Result {
	s.Result.Error = fault.Describe(err)
	s.Result.Add(s.condition)
	s.Replica.Explain(s.standing)
	return s.Result
}

// Look runs work that changes nothing, and so needs no lock.
func Look(m *machine.Machine, w workspace.Workspace, work func(*Session) error) *report.Result {
	var session *Session
	err := m.Read(w, func(s *store.Store) (err error) {
		if session, err = newSession(m, s); err != nil {
			return err
		}
		return work(session)
	})
	if session == nil {
		return report.Failed(w, err)
	}
	return session.finish(err)
}

// Locked runs work under the workspace's lock, and again after rebuilding the repository if that proves damaged.
func Locked(ctx context.Context, m *machine.Machine, w workspace.Workspace, work func(*Session) error) *report.Result {
	if store.IsInitialised(w) {
		unlock, err := store.Lock(ctx, w)
		if err != nil {
			return report.Failed(w, err)
		}
		defer unlock()
		if !disk.Exists(w.File(".git/HEAD")) {
			if err := store.MendHead(w); err != nil {
				return report.Failed(w, err)
			}
		}
	}
	opened, err := m.Open(w)
	if err != nil {
		return report.Failed(w, err)
	}
	defer opened.Close()
	s, err := newSession(m, opened)
	if err != nil {
		return report.Failed(w, err)
	}
	err = s.attempt(ctx, work)
	if s.Store.IsDamage(err) {
		if err = s.rebuild(ctx, err); err == nil {
			err = work(s)
		}
	}
	result := s.finish(err)
	s.journal.record(s.Store.Repo, result)
	return result
}

func (s *Session) attempt(ctx context.Context, work func(*Session) error) error {
	if err := s.Machine.CheckLocation(s.Store.Workspace); err != nil {
		return err
	}
	if err := checkHealth(ctx, s.Store, s.journal.Pushed != ""); err != nil {
		return err
	}
	if s.journal.Wiped { // where format version 1 kept it
		if err := s.Store.SetWiped(true); err != nil {
			return err
		}
		s.journal.Wiped = false
	}
	return work(s)
}

// NoteArrival records that the live files have just come from the remote's commit.
func (s *Session) NoteArrival(tip gitops.Hash) { s.journal.noteArrival(s.Result.Remote, tip) }

// NoteOutage records a backup that was committed while the remote could not be reached.
func (s *Session) NoteOutage(err error) { s.Result.PushError = fault.Describe(err) }

// ForgetLosses drops the flags of the paths that a restore has gone over.
func (s *Session) ForgetLosses(paths workspace.Selection) { s.journal.forgetLosses(paths) }
