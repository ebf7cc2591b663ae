package choice

import (
	"context"
	"errors"

	"openclaw-ws/openclaw/gitops/remote"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/backup"
	"openclaw-ws/openclaw/workspace/machine"
	"openclaw-ws/openclaw/workspace/replica"
	"openclaw-ws/openclaw/workspace/report"
	"openclaw-ws/openclaw/workspace/store"
)

// SetRemote changes where a workspace is backed up. The next backup sends the whole history there.
func SetRemote(ctx context.Context, m *machine.Machine, w workspace.Workspace, address remote.Address, allowPublic bool) *report.Result {
	return backup.Locked(ctx, m, w, func(s *backup.Session) error {
		if err := replica.CheckApart(w, address); err != nil {
			return err
		}
		if err := replica.KeepToken(ctx, m, address, s.Store.Git, &s.Result.Notes); err != nil {
			return err
		}
		connection, err := replica.Connect(m, address.URL, w.Path, s.Store.Git)
		if err != nil {
			return err
		}
		if err := replica.RefusePublic(ctx, connection, w); errors.Is(err, replica.ErrPublic) && !allowPublic {
			return fault.Errorf("%w", err).Fix("make it private, or add --allow-public")
		}
		s.Result.Remote = address.URL
		return replica.PointAt(s.Store.Repo, replica.Origin{URL: address.URL, AllowPublic: allowPublic, Moved: s.Replica.URL() != address.URL})
	})
}

func withReplica(m *machine.Machine, w workspace.Workspace, work func(*store.Store, *replica.Replica) error) error {
	return m.Read(w, func(s *store.Store) error {
		return work(s, replica.Of(m, s, new(replica.Knowledge), new(report.Notes)))
	})
}

// RemoteOf returns the address and branch that a workspace is backed up to.
func RemoteOf(m *machine.Machine, w workspace.Workspace) (address remote.Address, branch string, _ error) {
	err := withReplica(m, w, func(s *store.Store, r *replica.Replica) (err error) {
		branch = s.Branch()
		address, err = r.Address()
		return err
	})
	return address, branch, err
}

// Probe connects to a workspace's remote as a push would, and sends nothing.
func Probe(ctx context.Context, m *machine.Machine, w workspace.Workspace) error {
	return withReplica(m, w, func(_ *store.Store, r *replica.Replica) error { return r.Probe(ctx) })
}
