package remote

import (
	"cmp"
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
)

// findCredential tries the sources that cost time, once, and reports whether it found a token.
func (c *webClient) findCredential(ctx context.Context) bool {
	if c.searched || c.credential.Token != "" {
		return false
	}
	c.searched = true
	r := c.remote
	for _, source := range []func() Credential{
		func() Credential { return r.access.Stored(r.Origin()) },
		func() Credential { return r.fromHelper(ctx) },
		r.fromNetrc,
	} {
		if found := source(); found.Token != "" {
			c.credential = Credential{cmp.Or(found.User, r.User), found.Token}
			return true
		}
	}
	return false
}

// fromHelper asks the user's git credential helpers, through git, and lets none of them prompt.
func (r *Remote) fromHelper(ctx context.Context) (found Credential) {
	if !slices.ContainsFunc(r.access.Config, func(s gitops.Setting) bool { return s.Section == "credential" && s.Name == "helper" }) {
		return found
	}

	ctx, cancel := context.WithTimeout(ctx, r.access.Timeout)
	defer cancel()
	command := exec.CommandContext(ctx, findProgram("git"), "credential", "fill")
	command.Env = r.access.Host.With("GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS=", "GCM_INTERACTIVE=never")
	command.Dir = r.access.Dir
	command.Stdin = strings.NewReader("url=" + r.URL + "\n\n")
	command.WaitDelay = time.Second
	detach(command)
	out, _ := command.Output() // a helper with nothing to give fails
	for line := range strings.Lines(string(out)) {
		switch key, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "="); key {
		case "username":
			found.User = value
		case "password":
			found.Token = value
		}
	}
	return found
}

func (r *Remote) fromNetrc() (found Credential) {
	data, _ := disk.ReadOptional(filepath.Join(r.access.Host.Home, ".netrc"))
	words, ours := strings.Fields(string(data)), false
	for i := 0; i+1 < len(words); i++ {
		switch word := words[i]; {
		case word == "machine" || word == "default":
			ours = word == "machine" && strings.EqualFold(words[i+1], r.Host)
		case ours && word == "login":
			found.User = words[i+1]
		case ours && word == "password":
			found.Token = words[i+1]
		}
	}
	return found
}
