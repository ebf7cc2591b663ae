package machine

import (
	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/snapshot"
	"openclaw-ws/openclaw/workspace/store"
)

// Source returns a workspace as a backup reads it.
func (m *Machine) Source(s *store.Store, policy workspace.Policy) (snapshot.Source, error) {
	source := m.sourceOf(s.Workspace, s.Git, policy)
	source.Repo, source.Rules = s.Repo, s.Ledger().Rules
	if stat, err := disk.Lstat(s.Workspace.File(workspace.ChoicesFile)); err != nil || stat.Size == 0 {
		source.Walk.SavedChoices = s.SavedText(workspace.ChoicesFile)
	}
	var err error
	source.Behind, err = s.Behind()
	return source, err
}

func (m *Machine) sourceOf(w workspace.Workspace, git gitops.Config, policy workspace.Policy) snapshot.Source {
	return snapshot.Source{
		Workspace: w, Git: git, Walk: m.WalkOptions(w, git),
		Scanner: m.Scanner(policy), MaxSize: m.Config.Settings.MaxFileSize, Progress: m.Progress,
	}
}

// WithAnySource runs work on a workspace as a backup would read it, whether or not it is set up for one.
// base is its last commit, or zero if it has no repository that can be read.
func (m *Machine) WithAnySource(w workspace.Workspace, work func(source snapshot.Source, base gitops.Hash) error) error {
	if !disk.Exists(w.Path) {
		return fault.Errorf("there is no workspace at %s", w.Path).Fix("create it with `openclaw setup`")
	}
	if s, err := store.Open(m.Host, w, m.Progress); err == nil {
		defer s.Close()
		policy, err := s.Policy()
		if err != nil {
			return err
		}
		source, sourceErr := m.Source(s, policy)
		base := gitops.HeadOf(w.Path)
		if _, err := s.Repo.Baseline(base); err == nil && sourceErr == nil {
			return work(source, base)
		}
	}
	policy, err := w.Policy()
	if err != nil {
		return err
	}
	git, _ := gitops.LoadConfig(m.Host, "") // the defaults do where that cannot be read
	return work(m.sourceOf(w, git, policy), gitops.Hash{})
}
