package replica

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/gitops/remote"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/host"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/machine"
	"openclaw-ws/openclaw/workspace/report"
)

var (
	// ErrPublic marks a remote to which nothing may be sent.
	ErrPublic = errors.New("can be read by anyone")
	// ErrForeign marks a remote that is somebody else's.
	ErrForeign = errors.New("already holds a backup or other history that this workspace does not share")
)

// Foreign is the error for a remote whose history is not this workspace's.
func Foreign(url string) error {
	return fault.Errorf("the remote %s %w", url, ErrForeign).
		Fix("to bring that backup here, run `openclaw ws migrate %s`; for a new backup, use an empty repository", text.ShellQuote(url))
}

// Connect returns the means to reach a URL. dir is the folder from which a relative path is taken.
func Connect(m *machine.Machine, url, dir string, git gitops.Config) (*remote.Remote, error) {
	return remote.New(url, remote.Access{
		Host: m.Host, Dir: dir, Config: git, Timeout: m.Config.Settings.Timeout,
		Stored: func(origin string) remote.Credential {
			user, token := m.Logins().Load(origin)
			return remote.Credential{User: user, Token: token}
		},
	})
}

// KeepToken stores the token in a URL. It replaces a saved one only if the server accepts it.
func KeepToken(ctx context.Context, m *machine.Machine, address remote.Address, git gitops.Config, notes *report.Notes) error {
	if address.Token == "" {
		return nil
	}
	if _, saved := m.Logins().Load(address.Origin()); saved != "" && saved != address.Token {
		r, err := Connect(m, address.URL, "", git)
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
		notes.Notice("the token was moved from the URL to "+cmp.Or(file, "the keyring"), "")
	}
	return err
}

// RefusePublic fails with ErrPublic if anyone can read the remote.
func RefusePublic(ctx context.Context, r *remote.Remote, w workspace.Workspace) error {
	public, err := r.IsPublic(ctx)
	if public {
		return fault.Errorf("the remote %s is public: it %w, so nothing was sent", r.URL, ErrPublic).
			Fix("make it private; if you mean to publish this workspace, run %s", w.Command("init --allow-public"))
	}
	return err
}

// CheckApart refuses a path remote inside the workspace, which would back up itself.
func CheckApart(w workspace.Workspace, address remote.Address) error {
	if _, inside := host.Within(host.RealPath(w.Path), host.RealPath(address.Path)); inside && address.Kind == remote.Path {
		return fault.Errorf("the remote %s lies inside the workspace", address.Path).Fix("choose a folder outside it, best on another disk")
	}
	return nil
}
