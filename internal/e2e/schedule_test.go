//go:build unix

package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"openclaw-ws/openclaw/internal/testkit"
)

func TestDaemon(t *testing.T) {
	t.Parallel()
	m, remote := machine(t), t.TempDir()+"/remote.git"
	var pings atomic.Int64
	monitor := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { pings.Add(1) }))
	defer monitor.Close()
	m.Expect(0, "ws", "init", "--remote", remote)
	m.Expect(0, "config", "set", "ws.alertCommand", "cat >> ~/alerts")
	m.Expect(0, "config", "set", "ws.pingUrl", monitor.URL)
	arrives := func(object string) {
		t.Helper()
		testkit.Eventually(t, object, func() bool { return m.Exec(m.Command("git", "-C", remote, "cat-file", "-e", object)).Code == 0 })
	}
	alerts := func(event string, want int) {
		t.Helper()
		count := func() int {
			data, _ := os.ReadFile(m.Home + "/alerts")
			return strings.Count(string(data), `"event":"`+event+`"`)
		}
		if testkit.Eventually(t, event, func() bool { return count() >= want }); count() != want {
			t.Fatalf("%d alerts of %s, want %d", count(), event, want)
		}
	}

	daemon := m.Command(binary, "ws", "schedule", "run", "1s")
	testkit.Start(t, daemon)
	m.Write("MEMORY.md", "one\ntwo\nthree\nfour\n")
	m.Write("first.md", "x")
	arrives("main:first.md")
	testkit.Eventually(t, "a ping", func() bool { return pings.Load() > 0 })
	says(t, m.Expect(1, "ws", "schedule", "run"), "already running")

	testkit.Check(t, os.Rename(remote, remote+".away"))
	alerts("problem", 1)
	testkit.Eventually(t, "more failures", func() bool {
		return strings.Count(m.Must("cat", m.Home+"/.openclaw/ws/schedule.log"), "had a problem") > 2
	})
	m.Expect(3, "ws", "status")
	testkit.Check(t, os.Rename(remote+".away", remote))
	alerts("recovered", 1)
	alerts("problem", 1)

	// A held file does not mute later news, or stop a new agent from being picked up.
	m.Write("held.md", testkit.Key(1))
	alerts("problem", 2)
	m.Write("MEMORY.md", "gone\n")
	alerts("loss", 1)
	m.Expect(0, "config", "set", "agents.second.workspace", "~/second")
	m.Expect(0, "ws", "init", "--agent", "second")
	testkit.WriteFile(t, m.Home+"/second/new.md", "x")
	arrives("agents/second:new.md")

	testkit.Check(t, daemon.Process.Signal(syscall.SIGTERM), daemon.Wait())
	testkit.Eventually(t, "overdue", func() bool { return strings.Contains(m.Run("ws", "schedule", "status").Stdout, "overdue") })
	m.Expect(0, "ws", "schedule", "disable")
	m.Expect(0, "ws", "schedule", "status")
}

// standInForSystemd gives the machine a systemctl that runs a unit's ExecStart, where no user manager can run.
func standInForSystemd(t *testing.T, m *testkit.Machine) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("systemd is for Linux")
	}
	script(t, m.Home+"/bin/systemctl", `case "$2" in
restart) eval "exec $(sed -n 's/^ExecStart=//p' ~/.config/systemd/user/$3 | sed 's/%%/%/g')" > /dev/null 2>&1 & echo $! > ~/pid;;
disable) kill $(cat ~/pid); while kill -0 $(cat ~/pid) 2> /dev/null && ! grep -q ') Z' /proc/$(cat ~/pid)/stat; do sleep 0.1; done;;
esac`)
	script(t, m.Home+"/bin/loginctl", `echo "$@" >> ~/loginctl`)
	script(t, m.Home+"/bin/crontab", `echo '0 0 * * * cd ~/.openclaw/workspace && git add . && git push'`)
	m.Setenv("PATH=" + m.Home + "/bin:/usr/bin:/bin")
	t.Cleanup(func() { m.Exec(m.Command("sh", "-c", "kill -9 $(cat ~/pid)")) })
}

func TestService(t *testing.T) {
	t.Parallel()
	m := machine(t)
	standInForSystemd(t, m)
	m.Binary = m.Home + "/100% 我的 tools/openclaw"
	m.Must("install", "-D", binary, m.Binary)

	out := m.Expect(0, "ws", "init", "--schedule", "0 0 * * *")
	says(t, out, "backups are scheduled", "00:00:00 UTC", "crontab already")
	says(t, testkit.Output{Stdout: m.Must("cat", m.Home+"/loginctl")}, "enable-linger")
	m.Write("pending.md", "waits for the next run")
	m.Expect(0, "ws", "status")

	unit := m.Home + "/.config/systemd/user/openclaw-ws.service"
	m.Must("mkdir", "-p", m.Home+"/no-session")
	if out := m.Exec(m.Command(testkit.Need(t, "systemd-analyze"), "--user", "verify", "--recursive-errors=no", unit)); out.Code != 0 || strings.Contains(out.String(), "openclaw") {
		t.Fatalf("systemd-analyze: %s", out)
	}

	testkit.Check(t, os.Rename(m.Binary, m.Binary+".moved"))
	m.Binary += ".moved"
	says(t, m.Expect(3, "ws", "status"), "missing binary")
	m.Expect(0, "ws", "schedule", "disable")
	m.Expect(0, "ws", "schedule", "enable")
	m.Expect(0, "ws", "status")
	m.Must("sh", "-c", "kill -9 $(cat ~/pid)")
	testkit.Eventually(t, "the daemon's death", func() bool { return strings.Contains(m.Run("ws", "status").Stdout, "dead") })
	testkit.Check(t, os.Remove(unit))
	says(t, m.Expect(3, "ws", "status"), "service file is gone")
}
