package backup

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/host"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/config"
)

// Our keys in a repository's configuration.
const (
	branchKey  = "openclaw.branch" // the remote branch; its presence marks a workspace as initialised
	machineKey = "openclaw.machine"
	publicKey  = "openclaw.allowpublic" // the one URL that may be public
	originKey  = "remote.origin.url"
)

// job is one command at work in one workspace.
type job struct {
	*Machine
	*Result
	ws      workspace.Workspace
	repo    *gitops.Repo
	git     gitops.Config // the user's and the repository's
	policy  workspace.Policy
	scan    *secrets.Scanner
	journal journal
	copier  func(name string) error // keeps private copies; nil until one is needed
	copies  string                  // where they go
	syncing bool                    // merged machine branches are to be removed
	vetted  map[gitops.Hash]bool    // commits that are known to be fit to leave the machine
}

// open prepares a job that changes nothing, and so needs no lock. Close its repo after use.
func (m *Machine) open(w workspace.Workspace) (*job, error) {
	j := &job{Machine: m, Result: newResult(w), ws: w, vetted: map[gitops.Hash]bool{}}
	var err error
	if j.repo, err = gitops.Open(w.File(".git")); errors.Is(err, gitops.ErrNoRepository) && IsInitialised(w) {
		j.repo, err = gitops.Init(w.File(".git"), defaultBranch, false) // HEAD was lost
	}
	if errors.Is(err, gitops.ErrNoRepository) || err == nil && j.repo.Config.Get(branchKey) == "" {
		return j, m.notInitialised(w)
	} else if err != nil {
		return j, err
	}
	j.repo.Progress, j.journal = m.Progress, readJournal(j.repo)
	if j.git, err = gitops.LoadConfig(m.Host, j.repo.Dir); err != nil {
		return j, err
	}
	j.Branch = j.repo.Config.Get(branchKey)
	if address, err := j.address(); err == nil {
		j.Remote = address.URL
	}
	return j, j.loadPolicy()
}

func (j *job) loadPolicy() (err error) {
	j.policy, err = j.ws.Policy()
	j.scan = j.scanner(j.policy)
	return err
}

func (m *Machine) notInitialised(w workspace.Workspace) error {
	stop := "to stop backing it up, run `openclaw config unset ws.workspaces." + w.Agent + "`"
	switch old := m.Config.InitialisedAt(w); {
	case old == "":
	case !config.SameFolder(old, w.Path):
		return fault.Errorf("backups were set up in %s, but the agent's workspace is now %s", old, w.Path).
			Fix("move the old folder's content there, .git included, or start anew with %s and an empty remote", Command(w, "init --remote URL"))
	case disk.Exists(w.File(".git/objects")):
		return fault.Errorf("the repository in %s has lost its backup settings", w.Path).Fix("run %s; %s", Command(w, "init --remote URL"), stop)
	default:
		return fault.Errorf("the workspace %s, or its .git folder, is gone", w.Path).
			Fix("bring it back with `openclaw ws migrate URL`, which sets aside any files that are left; %s", stop)
	}
	return fault.Errorf("%s is not set up for backups", w.Path).Fix("run %s", Command(w, "init"))
}

// read runs work in a job that changes nothing.
func (m *Machine) read(w workspace.Workspace, work func(*job) error) error {
	j, err := m.open(w)
	if err != nil {
		return err
	}
	defer j.repo.Close()
	return j.explain(work(j))
}

// explain adds the remedy for a damaged local repository.
func (j *job) explain(err error) error {
	if j.isDamage(err) {
		return fault.Errorf("%w", err).Fix("%s rebuilds it from the remote, and leaves your files alone", j.command("backup"))
	}
	return err
}

// run does work under the workspace's lock, and again after rebuilding the repository if that proves damaged.
func (m *Machine) run(ctx context.Context, w workspace.Workspace, work func(*job) error) *Result {
	if IsInitialised(w) {
		unlock, err := lockWorkspace(ctx, w)
		if err != nil {
			return failed(w, err)
		}
		defer unlock()
	}
	j, err := m.open(w)
	if err != nil {
		return failed(w, err)
	}
	defer func() { j.repo.Close() }()
	if err = cmp.Or(m.CheckLocation(w), j.checkHealth(ctx)); err == nil {
		err = work(j)
	}
	if j.isDamage(err) {
		if err = j.rebuild(ctx, err); err == nil {
			err = work(j)
		}
	}
	j.Error = fault.Describe(err)
	j.record()
	return j.Result
}

func lockWorkspace(ctx context.Context, w workspace.Workspace) (unlock func(), err error) {
	return disk.Lock(ctx, w.File(".git/openclaw/lock"))
}

func failed(w workspace.Workspace, err error) *Result {
	result := newResult(w)
	result.Error = fault.Describe(err)
	return result
}

func (j *job) command(verb string, args ...string) string { return Command(j.ws, verb, args...) }

// head returns the local branch and its commit, which is zero before the first backup.
func (j *job) head() (gitops.Update, error) {
	ref, err := j.repo.HeadRef()
	if err != nil {
		return gitops.Update{}, err
	}
	tip, err := j.repo.Ref(ref)
	return gitops.Update{Ref: ref, Old: tip, New: tip}, err
}

// walkOptions gathers what git would consult, and the workspaces inside w that are backed up by themselves.
func (m *Machine) walkOptions(w workspace.Workspace, git gitops.Config) workspace.WalkOptions {
	global := func(key, name string) string {
		return host.Expand(m.Host.Home, cmp.Or(git.Get(key), filepath.Join(m.Host.ConfigHome(), "git", name)))
	}
	options := workspace.WalkOptions{
		GlobalIgnore: global("core.excludesfile", "ignore"), GlobalAttributes: global("core.attributesfile", "attributes"),
		FoldCase: git.Bool("core.ignorecase", false), Precompose: git.Bool("core.precomposeunicode", false),
	}
	for _, other := range m.Config.Workspaces() {
		if other.Path == w.Path {
			continue
		}
		if name, inside := host.Within(host.RealPath(w.Path), host.RealPath(other.Path)); inside && name != "." && IsInitialised(other) {
			options.Skip = append(options.Skip, name)
		}
	}
	return options
}
