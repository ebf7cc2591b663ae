package backup

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/gitops/remote"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/parallel"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/config"
)

// InitOptions says how to set a workspace up.
type InitOptions struct {
	Remote      *remote.Address // nil keeps the present one, or takes the default
	Create      bool
	AllowPublic bool
	Lang        string
	// BesideRuntime is set where the OpenClaw runtime is installed: then it seeds the workspaces.
	BesideRuntime bool
	// Prepared, if set, runs for each workspace before its first backup.
	Prepared func(workspace.Workspace) error
}

// Init sets the workspaces up, and makes their first backups. Running it again is harmless.
func (m *Machine) Init(ctx context.Context, all []workspace.Workspace, options InitOptions) []*Result {
	setups, results := make([]*setup, len(all)), make([]*Result, len(all))
	// All are set up before any is backed up, so that an outer one leaves out those inside it.
	for i, w := range all {
		setups[i] = &setup{Machine: m, InitOptions: options, ws: w, result: newResult(w)}
		if err := setups[i].run(ctx); err != nil {
			results[i] = setups[i].result
			results[i].Error = fault.Describe(err)
		}
	}
	for i, s := range setups {
		if results[i] == nil {
			results[i] = m.run(ctx, s.ws, func(j *job) error { return j.firstBackup(ctx, s) })
		}
	}
	return results
}

func (j *job) firstBackup(ctx context.Context, s *setup) error {
	j.Notices = s.result.Notices
	if s.unreachable != nil {
		j.journal.backedUp, j.PushError = true, fault.Describe(s.unreachable)
		_, err := j.save(ctx, Options{})
		return err
	}
	if err := j.backup(ctx, Options{}); err != nil || !s.adopted {
		return err
	}
	findings, err := j.scanHistory(ctx)
	if findings = slices.DeleteFunc(findings, func(f Finding) bool { return !*f.Pushed }); len(findings) > 0 {
		j.warn(text.Count(len(findings), "secret")+" in the history had already reached a remote; "+findings[0].describe(),
			"rotate each one, because deleting it does not take it back; "+j.command("scan --history")+" lists them")
	}
	return err
}

// setup is the part of init that comes before the first backup.
type setup struct {
	*Machine
	InitOptions
	ws     workspace.Workspace
	result *Result

	repo        *gitops.Repo // nil until there is one
	git         gitops.Config
	head        gitops.Update
	branch      string
	adopted     bool // it had commits before we came
	onRemote    gitops.Hash
	unreachable error // why the remote could not be examined
}

func (s *setup) run(ctx context.Context) error {
	if err := s.inspect(); err != nil {
		return err
	}
	defer func() {
		if s.repo != nil {
			s.repo.Close()
		}
	}()
	address, err := s.chooseRemote()
	if err != nil {
		return err
	}
	s.result.Remote = address.URL
	if err := cmp.Or(checkApart(s.ws, address), s.keepToken(ctx, address, s.git, s.result)); err != nil {
		return err
	}
	if err := s.meetRemote(ctx, address); err != nil {
		return err
	}
	if s.ws.IsEmpty() && s.head.Old.IsZero() {
		if _, err := s.ws.Scaffold(workspace.Scaffold{Lang: s.Lang}); err != nil {
			return err
		}
		s.result.notice("created a new workspace in "+s.ws.Path, "")
	}
	if err := s.write(ctx, address); err != nil || s.Prepared == nil {
		return err
	}
	return s.Prepared(s.ws)
}

// inspect reads what is there, and changes nothing.
func (s *setup) inspect() (err error) {
	if err := s.CheckLocation(s.ws); err != nil {
		return err
	}
	if info, err := os.Stat(s.ws.Path); err == nil && !info.IsDir() {
		return fault.Errorf("%s is a file, not a folder", s.ws.Path).Fix("move it away, or choose another workspace")
	}
	if s.BesideRuntime && !s.ws.Unlisted && !IsInitialised(s.ws) && !disk.Exists(s.ws.File("AGENTS.md")) {
		return fault.Errorf("OpenClaw is installed but has not set up %s yet, and a repository there now would cancel its onboarding", s.ws.Path).
			Fix("run `openclaw setup` first, then this command again; on a new machine, use `openclaw ws migrate URL` instead")
	}
	if s.git, err = gitops.LoadConfig(s.Host, s.ws.File(".git")); err != nil && !disk.Absent(err) {
		return err
	}
	s.head.Ref, s.branch = gitops.BranchRef(defaultBranch), s.git.Get(branchKey)
	if s.repo, err = gitops.Open(s.ws.File(".git")); errors.Is(err, gitops.ErrNoRepository) {
		return nil
	} else if err != nil {
		return err
	}
	s.repo.Progress = s.Progress
	j := job{repo: s.repo}
	head, err := j.head()
	if j.isDamage(err) && s.branch != "" { // the backup rebuilds it
		return nil
	}
	if !head.Old.IsZero() {
		s.head, s.adopted = head, s.branch == ""
	}
	return cmp.Or(err, s.repo.CheckIdle())
}

func (s *setup) localBranch() string { return strings.TrimPrefix(s.head.Ref, gitops.BranchPrefix) }

func (s *setup) chooseRemote() (remote.Address, error) {
	if s.Remote != nil {
		return *s.Remote, nil
	}
	url := cmp.Or(originOf(s.git), s.git.Get("remote."+s.git.Get("branch."+s.localBranch()+".remote")+".url"))
	dir := s.ws.Path
	if primary := s.Config.Workspaces()[0]; url == "" && !s.ws.Unlisted {
		url, dir = originOf(ownConfig(primary)), primary.Path
	}
	if fallback := s.DefaultRemote(s.ws); url == "" || url == fallback {
		if known := s.Config.InitialisedAt(s.ws); url == "" && s.repo == nil && known != "" && config.SameFolder(known, s.ws.Path) && !disk.Exists(fallback) {
			return remote.Address{}, fault.Errorf("%s had backups on a remote, but its .git folder, which said where, is gone", s.ws.Path).
				Fix("bring it back with `openclaw ws migrate URL`; to start anew, give --remote or run `openclaw config unset ws.workspaces.%s`", s.ws.Agent)
		}
		url = fallback
		s.result.notice("the backup is kept on the same disk, in "+url+", so it will not survive the loss of this machine",
			"add a real remote with "+Command(s.ws, "init --remote URL"))
	}
	return remote.Parse(url, s.Host.Home, dir)
}

// meetRemote creates the remote if that is wanted, and refuses one that is public or someone else's.
func (s *setup) meetRemote(ctx context.Context, address remote.Address) error {
	r, err := s.connect(address.URL, s.ws.Path, s.git)
	if err != nil {
		return err
	}
	if !s.AllowPublic && s.git.Get(publicKey) != address.URL {
		if err := refusePublic(ctx, r, s.ws); errors.Is(err, errPublic) {
			return fault.Errorf("%w", err).Fix("make it private; if you mean to publish this workspace, add --allow-public")
		}
	}
	err = r.With(ctx, remote.ForFetch, func(session remote.Session) error { return s.checkHistory(ctx, session, address.URL) })
	s.branch = cmp.Or(s.branch, s.pushedBranch(nil))
	switch {
	case errors.Is(err, remote.ErrNotFound) && (r.Kind == remote.Path || s.Create):
		head := s.branch
		if strings.HasPrefix(head, agentPrefix) {
			head = defaultBranch
		}
		if err = r.Create(ctx, head); err == nil && r.Kind != remote.Path {
			s.result.notice("created the private repository "+r.URL, "")
		}
		return err
	case errors.Is(err, errForeign):
		return err
	}
	s.unreachable = err
	return nil
}

// pushedBranch returns the branch that an adopted repository already pushes, or else the usual one.
func (s *setup) pushedBranch(refs gitops.Refs) string {
	if !s.adopted {
		return branchFor(s.ws)
	}
	upstream := strings.TrimPrefix(s.git.Get("branch."+s.localBranch()+".merge"), gitops.BranchPrefix)
	branch := cmp.Or(upstream, s.localBranch())
	tip := refs[gitops.BranchRef(branch)]
	known, _ := s.repo.Ref(trackingPrefix + branch) // unreadable counts as unknown
	if pushes := upstream != "" || !known.IsZero(); !tip.IsZero() && s.repo.Has(tip) || pushes && (s.ws.Default || s.Remote == nil && originOf(s.git) != "") {
		return branch
	}
	return branchFor(s.ws)
}

func (s *setup) checkHistory(ctx context.Context, session remote.Session, url string) error {
	refs := session.Refs()
	s.branch = cmp.Or(s.branch, s.pushedBranch(refs))
	theirs := refs[gitops.BranchRef(s.branch)]
	if theirs.IsZero() {
		sibling := slices.ContainsFunc(s.Config.Workspaces(), func(w workspace.Workspace) bool {
			return IsInitialised(w) && originOf(ownConfig(w)) == url
		})
		strange := false
		for ref, hash := range refs {
			if strings.HasPrefix(ref, gitops.BranchPrefix) {
				if strange = s.repo == nil || !s.repo.Has(hash); !strange {
					break
				}
			}
		}
		if strange && !sibling {
			return foreign(url)
		}
		return nil
	}
	if s.head.Old.IsZero() {
		if IsInitialised(s.ws) && originOf(s.git) == url { // damaged, and about to be rebuilt
			return nil
		}
		return foreign(url)
	}
	if !s.repo.Has(theirs) {
		if err := session.Fetch(ctx, s.repo, []gitops.Hash{theirs}, []gitops.Hash{s.head.Old}); err != nil {
			return err
		}
	}
	base, err := s.repo.MergeBase(s.head.Old, theirs)
	if err == nil && base.IsZero() {
		return foreign(url)
	} else if err == nil && s.adopted { // so that what it has pushed is not taken for outgoing
		s.onRemote = theirs
	}
	return nil
}

// write adds the repository, its settings, the ignore block and the hook.
func (s *setup) write(ctx context.Context, address remote.Address) error {
	unlock, err := lockWorkspace(ctx, s.ws)
	if err != nil {
		return err
	}
	defer unlock()
	if s.repo == nil {
		if s.repo, err = gitops.Init(s.ws.File(".git"), defaultBranch, false); err != nil {
			return err
		}
	} else if s.head.Old.IsZero() && !IsInitialised(s.ws) {
		if err := s.repo.SetHeadRef(s.head.Ref); err != nil {
			return err
		}
	}
	// The mark of being initialised comes last: a backup must never run without the ignore block.
	err = parallel.All(s.ws.WriteIgnoreBlock, func() error { return s.installHook(s.repo, s.git, s.result) })
	if err != nil {
		return err
	}
	old, _ := remote.Parse(originOf(s.git), s.Host.Home, s.ws.Path) // none, or unusable, is another remote
	if err := pointAt(s.repo, address.URL, old.URL != address.URL, s.AllowPublic, s.settingsFor(s.repo, s.localBranch(), s.branch)...); err != nil {
		return err
	}
	if !s.onRemote.IsZero() {
		if err := s.repo.NoteRef(trackingPrefix+s.branch, s.onRemote); err != nil {
			return err
		}
	}
	return s.register(ctx, s.ws)
}

// settingsFor returns our settings for a repository, with those that let plain `git push` and `git pull` work.
func (m *Machine) settingsFor(repo *gitops.Repo, local, shared string) [][2]string {
	settings := [][2]string{
		{branchKey, shared},
		{machineKey, cmp.Or(repo.Config.Get(machineKey), m.newMachineName())},
		{"branch." + local + ".remote", "origin"},
		{"branch." + local + ".merge", gitops.BranchRef(shared)},
	}
	if local != shared {
		settings = append(settings, [2]string{"push.default", "upstream"})
	}
	return settings
}

func (m *Machine) register(ctx context.Context, w workspace.Workspace) error {
	return m.Config.Edit(ctx, func() error { return m.Config.NoteInitialised(w) })
}
