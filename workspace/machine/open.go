package machine

import (
	"errors"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/config"
	"openclaw-ws/openclaw/workspace/store"
)

// Open opens the store of a workspace that is set up for backups, and changes nothing.
func (m *Machine) Open(w workspace.Workspace) (*store.Store, error) {
	s, err := store.Open(m.Host, w, m.Progress)
	isMissing := errors.Is(err, gitops.ErrNoRepository)
	switch {
	case isMissing && store.IsInitialised(w):
		return nil, fault.Errorf("the repository in %s has lost its HEAD file", w.Path).Fix("%s mends it, and leaves your files alone", w.Command("backup"))
	case isMissing:
		return nil, m.notInitialised(w)
	case err == nil && s.Branch() == "":
		return nil, m.notInitialised(w)
	}
	return s, err
}

// Read runs work on a workspace's store without the lock, so work must change nothing.
func (m *Machine) Read(w workspace.Workspace, work func(*store.Store) error) error {
	s, err := m.Open(w)
	if err != nil {
		return err
	}
	defer s.Close()
	err = work(s)
	if s.IsDamage(err) {
		return fault.Errorf("%w", err).Fix("%s rebuilds it from the remote, and leaves your files alone", w.Command("backup"))
	}
	return err
}

func (m *Machine) notInitialised(w workspace.Workspace) error {
	stop := "to stop backing it up, run `openclaw config unset ws.workspaces." + w.Agent + "`"
	switch old := m.Config.InitialisedAt(w); {
	case old == "":
		return fault.Errorf("%s is not set up for backups", w.Path).Fix("run %s", w.Command("init"))
	case !config.SameFolder(old, w.Path):
		return fault.Errorf("backups were set up in %s, but the agent's workspace is now %s", old, w.Path).
			Fix("move the old folder's content there, .git included, or start anew with %s and an empty remote", w.Command("init --remote URL"))
	case disk.Exists(w.File(".git/objects")):
		return fault.Errorf("the repository in %s has lost its backup settings", w.Path).Fix("run %s; %s", w.Command("init --remote URL"), stop)
	case !w.IsEmpty():
		return fault.Errorf("the .git folder of %s is gone", w.Path).Fix("%s; %s", ReattachRemedy(w), stop)
	}
	return fault.Errorf("the workspace %s is gone", w.Path).Fix("bring it back with `openclaw ws migrate URL`; %s", stop)
}

// ReattachRemedy says how to go on in a workspace that has lost its repository.
func ReattachRemedy(w workspace.Workspace) string {
	return w.Command("init --remote URL") + " joins these files to their backup again, and changes none of them; " +
		"`openclaw ws migrate URL` sets them aside for the last backup instead"
}
