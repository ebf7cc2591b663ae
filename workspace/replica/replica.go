// Package replica is one remote copy of a workspace: pushing to it, fetching from it, checking it, and what is known of it.
package replica

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/gitops/remote"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/workspace/machine"
	"openclaw-ws/openclaw/workspace/report"
	"openclaw-ws/openclaw/workspace/store"
)

// Knowledge is what earlier runs learned of a remote. Without it, all is found out again.
type Knowledge struct {
	Remote       string    `json:"remote"` // what the rest is about
	Pushed       string    `json:"pushed"`
	LastPush     time.Time `json:"last_push"`
	KnownPrivate time.Time `json:"known_private"`
	// Inventory is a folder remote's object files when it was last known to be whole.
	Inventory *gitops.Inventory `json:"inventory,omitempty"`
}

// Replica is a workspace's remote.
type Replica struct {
	machine *machine.Machine
	store   *store.Store
	known   *Knowledge
	notes   *report.Notes
}

// Of returns a store's remote. It keeps known up to date, and adds to notes what the user should hear.
func Of(m *machine.Machine, s *store.Store, known *Knowledge, notes *report.Notes) *Replica {
	return &Replica{machine: m, store: s, known: known, notes: notes}
}

// Address is where the remote is.
func (r *Replica) Address() (remote.Address, error) {
	w, url := r.store.Workspace, URLOf(r.store.Repo.Config)
	if url == "" {
		return remote.Address{}, fault.Errorf("%s has no remote", w.Path).Fix("give it one with %s", w.Command("init --remote URL"))
	}
	return remote.Parse(url, r.machine.Host.Home, w.Path)
}

// URL is the address as it is shown, or "".
func (r *Replica) URL() string {
	address, _ := r.Address() // the step that needs it reports what is wrong
	return address.URL
}

// OwnBranch is where this machine's backups go once the shared branch has moved on.
func (r *Replica) OwnBranch() string {
	return MachinePrefix + r.store.Machine() + "/" + r.store.Branch()
}

// connect returns the connection. A token that was pasted into the URL is moved to its store.
func (r *Replica) connect(ctx context.Context) (*remote.Remote, error) {
	address, err := r.Address()
	if err != nil {
		return nil, err
	}
	if address.Token != "" {
		if err := KeepToken(ctx, r.machine, address, r.store.Git, r.notes); err != nil {
			return nil, err
		}
		if err := r.store.Repo.Configure(gitops.Pair{Key: originKey, Value: address.URL}, gitops.Pair{Key: pushURLKey}); err != nil {
			return nil, err
		}
	}
	if r.known.Remote != address.URL {
		*r.known = Knowledge{Remote: address.URL}
	}
	return Connect(r.machine, URLOf(r.store.Repo.Config), r.store.Workspace.Path, r.store.Git)
}

// Probe connects as a push would, and sends nothing.
func (r *Replica) Probe(ctx context.Context) error {
	connection, err := r.connect(ctx)
	if err != nil {
		return err
	}
	return connection.With(ctx, remote.ForPush, func(remote.Session) error { return nil })
}

// Recent reports whether t lies within a span before now. One in the future means that the clock was set back.
func Recent(t time.Time, span time.Duration) bool { return time.Since(t) >= 0 && time.Since(t) < span }

// checkPrivate refuses a public remote. It asks at most daily.
func (r *Replica) checkPrivate(ctx context.Context, connection *remote.Remote) error {
	if MayBePublic(r.store.Repo.Config, r.URL()) || Recent(r.known.KnownPrivate, 24*time.Hour) {
		return nil
	}
	err := RefusePublic(ctx, connection, r.store.Workspace)
	if errors.Is(err, remote.ErrUndecided) {
		r.notes.Notice(err.Error(), "check it yourself on the forge")
		return nil
	}
	if err == nil {
		r.known.KnownPrivate = time.Now()
	}
	return err
}

// Standing is where a commit stands on the remote, as that was last seen.
type Standing int

// The standings.
const (
	Unpushed  Standing = iota
	Current            // it is the tip of the shared branch
	Overtaken          // the shared branch has it, and newer work
	Diverged           // it is on this machine's own branch
)

// StandingOf says where a commit stands. It uses no network.
func (r *Replica) StandingOf(tip gitops.Hash) (Standing, error) {
	repo := r.store.Repo
	shared, err := repo.Ref(TrackingPrefix + r.store.Branch())
	switch {
	case err != nil, tip.IsZero():
		return Unpushed, err
	case shared == tip:
		return Current, nil
	}
	unshared, err := repo.Missing([]gitops.Hash{tip}, []gitops.Hash{shared})
	if err != nil {
		return Unpushed, err
	}
	if len(unshared) == 0 {
		return Overtaken, nil
	}
	if own, err := repo.Ref(TrackingPrefix + r.OwnBranch()); err != nil || own != tip {
		return Unpushed, err
	}
	return Diverged, nil
}

// Explain tells the user of a standing that calls for a sync.
func (r *Replica) Explain(standing Standing) {
	sync := r.store.Workspace.Command("sync")
	switch standing {
	case Overtaken:
		r.notes.Notice("the remote has newer work from another machine", "merge it with "+sync)
	case Diverged:
		r.notes.Warn("the remote branch "+r.store.Branch()+" has moved on, so this machine's backup is on "+r.OwnBranch(), "merge the two with "+sync)
	}
}

// Tips returns the commits of the shared branch and then of each machine's, as they were last seen.
func (r *Replica) Tips() ([]gitops.Hash, error) { return TipsIn(r.store.Repo, r.store.Branch()) }

// TipsIn is Tips for any repository that has fetched a workspace.
func TipsIn(repo *gitops.Repo, shared string) ([]gitops.Hash, error) {
	known, err := repo.Refs(TrackingPrefix)
	tips := []gitops.Hash{known[TrackingPrefix+shared]}
	for _, ref := range slices.Sorted(maps.Keys(known)) {
		if isMachineBranch(strings.TrimPrefix(ref, TrackingPrefix), shared) {
			tips = append(tips, known[ref])
		}
	}
	return slices.DeleteFunc(tips, gitops.Hash.IsZero), err
}
