package cmd

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"openclaw-ws/openclaw/gitops/remote"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/choice"
	"openclaw-ws/openclaw/workspace/report"
)

// remoteCommands deal with the remote and its credentials.
type remoteCommands struct{ *app }

func (a remoteCommands) remoteCommand() *cobra.Command {
	var allowPublic bool
	set := a.inWorkspace(help{
		use: "set URL", short: "Change the remote",
		long:    "The next backup uploads the whole history. Without --agent or --workspace, every workspace\nthat shares the default agent's remote moves with it.",
		example: "openclaw ws remote set git@github.com:you/agent.git",
	}, cobra.ExactArgs(1), func(ctx context.Context, w workspace.Workspace, args []string) error {
		return a.runRemoteSet(ctx, w, args[0], allowPublic)
	})
	set.Flags().BoolVar(&allowPublic, "allow-public", false, "accept a remote that anyone can read")

	var user string
	login := a.inWorkspace(help{
		use: "login [URL]", short: "Save an HTTPS token",
		long:    "The token is read from a prompt or stdin, and kept in the OS keyring or, where there is none,\nin a private file outside the workspace. Give the URL when there is no remote yet.",
		example: "openclaw ws remote login https://github.com\nopenclaw ws remote login < token.txt",
	}, cobra.MaximumNArgs(1), func(_ context.Context, w workspace.Workspace, args []string) error {
		return a.runLogin(w, first(args), user)
	})
	login.Flags().StringVar(&user, "user", "", "sign in as `NAME`, where the server wants one")

	return group("remote", "Show or change the remote and its credentials", "openclaw ws remote show",
		a.inWorkspace(help{use: "show", short: "Show the remote and branch", example: "openclaw ws remote show"}, cobra.NoArgs, a.runRemoteShow),
		set, login,
		a.inWorkspace(help{use: "logout [URL]", short: "Forget the saved HTTPS token", example: "openclaw ws remote logout"}, cobra.MaximumNArgs(1), a.runLogout))
}

func (a remoteCommands) runRemoteShow(_ context.Context, w workspace.Workspace, _ []string) error {
	address, branch, err := choice.RemoteOf(a.machine, w)
	if err != nil {
		return err
	}
	a.ui.Emit(struct {
		Agent  string `json:"agent"`
		Remote string `json:"remote"`
		Branch string `json:"branch"`
	}{w.Agent, address.URL, branch})
	a.ui.Text(address.URL + " (branch " + branch + ")")
	return nil
}

func (a remoteCommands) runRemoteSet(ctx context.Context, w workspace.Workspace, url string, allowPublic bool) error {
	address, err := parseRemote(a.machine.Host, url)
	if err != nil {
		return err
	}
	old, _, _ := choice.RemoteOf(a.machine, w) // SetRemote reports what is wrong
	targets := []workspace.Workspace{w}
	for _, other := range a.machine.Covered() {
		if theirs, _, err := choice.RemoteOf(a.machine, other); !a.selector.chosen() && err == nil && other.Path != w.Path && theirs.URL == old.URL {
			targets = append(targets, other)
		}
	}
	var results []*report.Result
	for _, w := range targets {
		r := choice.SetRemote(ctx, a.machine, w, address, allowPublic)
		results = append(results, r)
		if r.Error == nil {
			a.ui.Done(r.Agent + ": the next backup goes to " + r.Remote)
		}
		a.print.problems(r)
	}
	a.ui.Emit(workspaces[*report.Result]{results})
	return outcome(results...)
}

// webAddress returns the given URL, or else the workspace's remote, which must be HTTP.
func (a remoteCommands) webAddress(w workspace.Workspace, url string) (address remote.Address, err error) {
	if url == "" {
		if address, _, err = choice.RemoteOf(a.machine, w); err != nil {
			return address, fault.Errorf("%w", err).Fix("name the server, as in `openclaw ws remote login https://github.com`")
		}
	} else if address, err = parseRemote(a.machine.Host, url); !strings.Contains(url, "://") && !strings.Contains(url, "@") {
		address, err = parseRemote(a.machine.Host, "https://"+url)
	}
	if err == nil && address.Kind != remote.HTTP {
		err = fault.Errorf("%s is not an HTTPS remote, so it takes no token", address.URL).Fix("SSH uses your keys; for a forge's API, give its https:// address")
	}
	return address, err
}

type loginDocument struct {
	Origin string `json:"origin"`
	Saved  bool   `json:"saved"`
	File   string `json:"file,omitempty"`
}

func (a remoteCommands) runLogin(w workspace.Workspace, url, user string) error {
	address, err := a.webAddress(w, url)
	if err != nil {
		return err
	}
	token, err := a.prompt.readSecret("Token for " + address.Origin() + ": ")
	token = strings.TrimSpace(token)
	if err != nil {
		return err
	} else if strings.ContainsAny(token, "\r\n") {
		return misuse(fault.Errorf("the token has several lines").Fix("give the token alone"))
	}
	file, err := a.machine.Logins().Save(address.Origin(), cmp.Or(user, address.User), token)
	if err != nil {
		return err
	}
	a.ui.Emit(loginDocument{address.Origin(), true, file})
	if file != "" {
		a.ui.Done("there is no keyring here, so the token for " + address.Origin() + " is in the private file " + file)
	} else {
		a.ui.Done("the token for " + address.Origin() + " is in the keyring")
	}
	return nil
}

func (a remoteCommands) runLogout(_ context.Context, w workspace.Workspace, args []string) error {
	address, err := a.webAddress(w, first(args))
	if err != nil {
		return err
	}
	had, err := a.machine.Logins().Forget(address.Origin())
	if err != nil {
		return err
	}
	a.ui.Emit(loginDocument{Origin: address.Origin()})
	if had {
		a.ui.Done("forgot the token for " + address.Origin())
	} else {
		a.ui.Text("no token was saved for " + address.Origin())
	}
	return nil
}
