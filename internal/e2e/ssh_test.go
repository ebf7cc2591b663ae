//go:build unix

package e2e

import (
	"strings"
	"testing"

	"openclaw-ws/openclaw/internal/testkit"
)

func TestSSH(t *testing.T) {
	t.Parallel()
	server, a, b := testkit.NewSSHD(t), machine(t), machine(t)
	dir := testkit.Bare(t, t.TempDir()+"/it's 我的.git")
	use := func(m *testkit.Machine, extra string) {
		m.Setenv("GIT_SSH_COMMAND=" + server.Command(t, server.Address, extra))
	}
	edit := func(code int) testkit.Output {
		a.Write("notes.md", a.Read("notes.md")+"more\n")
		return a.Expect(code, "ws", "backup")
	}
	use(a, "")
	a.Expect(0, "ws", "init", "--remote", "box:"+dir)
	edit(0)

	// core.sshCommand, a jump host and an ssh:// URL.
	b.Must("git", "config", "--global", "core.sshCommand", server.Command(t, server.Address, "Host far\nProxyJump box"))
	b.Expect(0, "ws", "migrate", "ssh://far"+dir)
	sameFiles(t, a.Workspace, b.Workspace)
	b.Write("b.md", "b")
	b.Expect(0, "ws", "backup")
	edit(3)
	a.Expect(0, "ws", "sync")
	a.Fsck(dir, a.Workspace)

	use(a, "UserKnownHostsFile /dev/null")
	says(t, edit(4), "host key", "unknown")
	testkit.WriteFile(t, a.Home+"/changed", "box "+a.Must("cat", server.Dir+"/stranger.pub"))
	use(a, "StrictHostKeyChecking no\nUserKnownHostsFile "+a.Home+"/changed")
	says(t, edit(4), "has changed")
	use(a, "IdentityFile "+server.Dir+"/stranger")
	says(t, edit(4), "did not accept your SSH key")

	// A key that only the shell's agent has works now, and is found out when the schedule is enabled.
	testkit.Start(t, a.Command("ssh-agent", "-D", "-a", server.Dir+"/agent"))
	a.Setenv("SSH_AUTH_SOCK=" + server.Dir + "/agent")
	testkit.Eventually(t, "the agent", func() bool { return a.Exec(a.Command("ssh-add", server.Dir+"/client")).Code == 0 })
	edit(0)
	standInForSystemd(t, a)
	says(t, a.Expect(1, "ws", "schedule", "enable"), "nothing was scheduled", "ssh-agent")

	out := a.Expect(4, "ws", "init", "--remote", "box:"+strings.TrimSuffix(dir, ".git")+"-absent")
	says(t, out, "no repository")
}

func TestSilentSSHTimesOut(t *testing.T) {
	t.Parallel()
	m := machine(t)
	script(t, m.Home+"/ssh", `[ "$1" = -G ] || sleep 600`)
	m.Setenv("GIT_SSH_COMMAND=" + m.Home + "/ssh")
	m.Expect(0, "config", "set", "ws.timeout", "1s")
	says(t, m.Expect(4, "ws", "init", "--remote", "box:agent.git"), "timed out")
}
