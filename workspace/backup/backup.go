// Package backup runs a backup from end to end, under the workspace's lock. The other jobs that save work build on its Session.
package backup

import (
	"context"
	"errors"
	"fmt"
	"time"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/machine"
	"openclaw-ws/openclaw/workspace/replica"
	"openclaw-ws/openclaw/workspace/report"
	"openclaw-ws/openclaw/workspace/snapshot"
	"openclaw-ws/openclaw/workspace/store"
)

// Until is the step after which a backup stops.
type Until int

// The steps.
const (
	Pushed    Until = iota
	Committed       // for a job that goes on to change files
	Judged          // a preview, which writes nothing
)

// Options adjusts a backup.
type Options struct {
	Until      Until
	Message    string
	Tag        string
	AcceptLoss bool
	Reread     bool // trust no timestamp

	// Of a restore: the commit that it went back to, and that what it took away was meant to go.
	RestoredFrom string
	Intended     bool
}

// Saved is how far a backup got.
type Saved struct {
	Tip      gitops.Hash
	Snapshot *snapshot.Snapshot
	Record   store.Record // what this machine says of itself in a commit
	Wiped    bool
}

// pass is one whole backup. Every pass is the same, and one that is repeated does no harm.
func (s *Session) pass(ctx context.Context, options Options) (Saved, error) {
	batch := s.Store.Repo.NewBatch()
	defer batch.Discard()

	start, err := s.findStart(ctx)
	if err != nil {
		return Saved{}, err
	}
	live, err := s.Snapshot(ctx, snapshot.Options{Base: start.parent, Sink: sinkFor(batch, options), Reread: options.Reread})
	if err != nil {
		return Saved{}, err
	}
	judged, err := judge(s.Store, s.Vault, live, s.journal, options)
	if err != nil {
		return Saved{}, err
	}
	gaps := s.findGaps(judged.snapshot)
	s.describe(start, judged, gaps)
	if options.Until == Judged {
		return s.preview(start, judged), nil
	}
	saved, err := s.save(batch, start, judged, gaps, options)
	if err != nil || options.Until == Committed {
		return saved, err
	}
	return saved, s.Push(ctx, replica.Push{Tip: saved.Tip, Thorough: options.Reread})
}

func sinkFor(batch *gitops.Batch, options Options) snapshot.Sink {
	if options.Until == Judged {
		return nil
	}
	return func(_ string, content *gitops.Content) error { return batch.AddContent(content) }
}

// Run backs up one workspace.
func Run(ctx context.Context, m *machine.Machine, w workspace.Workspace, options Options) *report.Result {
	work := func(s *Session) error {
		_, err := s.Backup(ctx, options)
		return err
	}
	if options.Until == Judged {
		return Look(m, w, work)
	}
	return Locked(ctx, m, w, work)
}

// Backup makes passes until one is not overtaken: by a plain git commit, or by finding that the remote lacks history that holds a secret.
func (s *Session) Backup(ctx context.Context, options Options) (saved Saved, err error) {
	const attempts = 10
	if err := s.prepare(&options); err != nil {
		return Saved{}, err
	}
	for range attempts {
		saved, err = s.pass(ctx, options)
		if !saved.Tip.IsZero() {
			options.Tag = ""
		}
		if !errors.Is(err, gitops.ErrRefMoved) && !errors.Is(err, replica.ErrUnvetted) {
			break
		}
	}
	return saved, err
}

// Plan returns what a backup would hold, and leaves the result alone.
func (s *Session) Plan(ctx context.Context) (Saved, error) {
	aside := *s
	aside.Result = report.New(s.Store.Workspace)
	return aside.Backup(ctx, Options{Until: Judged})
}

func (s *Session) prepare(options *Options) error {
	if options.Tag != "" {
		if err := replica.CheckTag(s.Store.Repo, s.Scanner, options.Tag); err != nil {
			return err
		}
	}
	if masked := secrets.Mask("", options.Message); masked != options.Message {
		options.Message = masked
		s.Result.Warn("the message held a secret, which was left out of it", "if it is a real one, clear it from your shell's history")
	}
	if options.Until != Judged {
		s.journal.backedUp = true
		options.Reread = options.Reread || !replica.Recent(s.journal.LastReread, 24*time.Hour)
	}
	options.Reread = options.Reread || s.journal.Doubted
	return nil
}

// Push sends a commit, and tidies the repository. A remote that is away is no failed backup, and goes in the result.
func (s *Session) Push(ctx context.Context, push replica.Push) error {
	push.Vetter = s.Vetter
	standing, err := s.Replica.Push(ctx, push)
	s.Result.Pushed, s.standing = standing != replica.Unpushed, standing
	if errors.Is(err, replica.ErrUnvetted) {
		return err
	}
	return s.Conclude(ctx, err)
}

// Conclude sorts out how the talk with the remote ended.
func (s *Session) Conclude(ctx context.Context, remoteErr error) error {
	if s.Store.IsDamage(remoteErr) || errors.Is(remoteErr, replica.ErrPublic) {
		return remoteErr
	}
	s.Result.PushError = fault.Describe(remoteErr)
	err := s.Store.Repo.Tidy(ctx)
	if err != nil && !s.Store.IsDamage(err) {
		s.Result.Notice(fmt.Sprintf("%s was not tidied: %v", s.Store.Repo.Dir, err), "the next backup tries again")
		return nil
	}
	return err
}
