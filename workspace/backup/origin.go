package backup

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/gitops/remote"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/host"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/config"
)

// How one remote holds every agent and machine.
const (
	defaultBranch  = "main"
	agentPrefix    = "agents/"
	machinePrefix  = "machines/"
	trackingPrefix = "refs/remotes/origin/"
	pushURLKey     = "remote.origin.pushurl"
)

var errPublic = errors.New("can be read by anyone")

func originOf(git gitops.Config) string { return cmp.Or(git.Get(pushURLKey), git.Get(originKey)) }

// machineBranch is where this machine's backups go once the remote branch has moved on.
func (j *job) machineBranch() string {
	return machinePrefix + j.repo.Config.Get(machineKey) + "/" + j.Branch
}

// isMachineBranch reports whether branch is some machine's own for the shared branch.
func isMachineBranch(branch, shared string) bool {
	rest, ok := strings.CutPrefix(branch, machinePrefix)
	_, own, _ := strings.Cut(rest, "/")
	return ok && own == shared
}

// newMachineName has a random part, because cloned servers and containers share host names.
func (m *Machine) newMachineName() string {
	name, _, _ := strings.Cut(m.Host.Name, ".")
	return config.NormalizeID(name) + "-" + strings.ToLower(rand.Text()[:4])
}

func (j *job) address() (remote.Address, error) {
	url := originOf(j.repo.Config)
	if url == "" {
		return remote.Address{}, fault.Errorf("%s has no remote", j.ws.Path).Fix("give it one with %s", j.command("init --remote URL"))
	}
	return remote.Parse(url, j.Host.Home, j.ws.Path)
}

// remote returns the connection to origin. A token that was pasted into its URL is moved to the store.
func (j *job) remote(ctx context.Context) (*remote.Remote, error) {
	address, err := j.address()
	if err != nil {
		return nil, err
	}
	if address.Token != "" {
		if err := j.keepToken(ctx, address, j.git, j.Result); err != nil {
			return nil, err
		}
		if err := j.repo.Configure([2]string{originKey, address.URL}, [2]string{pushURLKey, ""}); err != nil {
			return nil, err
		}
	}
	if j.journal.Remote != address.URL {
		j.journal = journal{Remote: address.URL, Days: j.journal.Days, Wiped: j.journal.Wiped, Losses: j.journal.Losses, backedUp: j.journal.backedUp}
	}
	return j.connect(originOf(j.repo.Config), j.ws.Path, j.git)
}

// keepToken stores the token in a URL. It replaces a saved one only if the server accepts it.
func (m *Machine) keepToken(ctx context.Context, address remote.Address, git gitops.Config, result *Result) error {
	if address.Token == "" {
		return nil
	}
	if _, saved := m.Logins().Load(address.Origin()); saved != "" && saved != address.Token {
		r, err := m.connect(address.URL, "", git)
		if err == nil {
			r.User, r.Token = address.User, address.Token
			err = r.With(ctx, remote.ForPush, func(remote.Session) error { return nil })
		}
		if err != nil && !errors.Is(err, remote.ErrNotFound) {
			return fmt.Errorf("the token in the URL did not replace the saved one: %w", err)
		}
	}
	file, err := m.Logins().Save(address.Origin(), address.User, address.Token)
	if err == nil {
		result.notice("the token was moved from the URL to "+cmp.Or(file, "the keyring"), "")
	}
	return err
}

// checkPrivate refuses a public remote. It asks at most daily.
func (j *job) checkPrivate(ctx context.Context, r *remote.Remote) error {
	if j.repo.Config.Get(publicKey) == j.Remote || recent(j.journal.KnownPrivate) {
		return nil
	}
	err := refusePublic(ctx, r, j.ws)
	if errors.Is(err, remote.ErrUndecided) {
		j.notice(err.Error(), "check it yourself on the forge")
		return nil
	} else if err == nil {
		j.journal.KnownPrivate = time.Now()
	}
	return err
}

func refusePublic(ctx context.Context, r *remote.Remote, w workspace.Workspace) error {
	public, err := r.IsPublic(ctx)
	if public {
		return fault.Errorf("the remote %s is public: it %w, so nothing was sent", r.URL, errPublic).
			Fix("make it private; if you mean to publish this workspace, run %s", Command(w, "init --allow-public"))
	}
	return err
}

// checkApart refuses a path remote inside the workspace, which would back up itself.
func checkApart(w workspace.Workspace, address remote.Address) error {
	if _, inside := host.Within(host.RealPath(w.Path), host.RealPath(address.Path)); inside && address.Kind == remote.Path {
		return fault.Errorf("the remote %s lies inside the workspace", address.Path).Fix("choose a folder outside it, best on another disk")
	}
	return nil
}

// pointAt makes url the origin, and forgets what was known of another.
func pointAt(repo *gitops.Repo, url string, moved, allowPublic bool, more ...[2]string) error {
	if moved {
		known, err := repo.Refs(trackingPrefix)
		for ref := range known {
			err = cmp.Or(err, repo.NoteRef(ref, gitops.Hash{}))
		}
		if err != nil {
			return err
		}
	}
	if allowPublic {
		more = append(more, [2]string{publicKey, url})
	}
	return repo.Configure(append(more, [2]string{originKey, url}, [2]string{pushURLKey, ""},
		[2]string{"remote.origin.fetch", "+" + gitops.BranchPrefix + "*:" + trackingPrefix + "*"})...)
}

// SetRemote changes where a workspace is backed up. The next backup sends the whole history there.
func (m *Machine) SetRemote(ctx context.Context, w workspace.Workspace, address remote.Address, allowPublic bool) *Result {
	return m.run(ctx, w, func(j *job) error {
		if err := cmp.Or(checkApart(w, address), m.keepToken(ctx, address, j.git, j.Result)); err != nil {
			return err
		}
		r, err := m.connect(address.URL, w.Path, j.git)
		if err != nil {
			return err
		}
		if err := refusePublic(ctx, r, w); errors.Is(err, errPublic) && !allowPublic {
			return fault.Errorf("%w", err).Fix("make it private, or add --allow-public")
		}
		moved := j.Remote != address.URL
		j.Remote = address.URL
		return pointAt(j.repo, address.URL, moved, allowPublic)
	})
}

// RemoteOf returns the address and branch that a workspace is backed up to.
func (m *Machine) RemoteOf(w workspace.Workspace) (address remote.Address, branch string, err error) {
	err = m.read(w, func(j *job) error {
		branch = j.Branch
		address, err = j.address()
		return err
	})
	return address, branch, err
}

// Probe connects to a workspace's remote as a push would, and sends nothing.
func (m *Machine) Probe(ctx context.Context, w workspace.Workspace) error {
	return m.read(w, func(j *job) error {
		r, err := j.remote(ctx)
		if err != nil {
			return err
		}
		return r.With(ctx, remote.ForPush, func(remote.Session) error { return nil })
	})
}

// branchFor returns the remote branch of a workspace that has never been pushed.
func branchFor(w workspace.Workspace) string {
	if w.Default || w.Unlisted {
		return defaultBranch
	}
	return agentPrefix + w.Agent
}
