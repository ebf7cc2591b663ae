//go:build linux

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"openclaw-ws/openclaw/internal/testkit"
)

func together(commands ...func()) {
	var group sync.WaitGroup
	for _, command := range commands {
		group.Go(command)
	}
	group.Wait()
}

func TestManyAtOnce(t *testing.T) {
	t.Parallel()
	s := backedUp(t)
	var commands []func()
	for i := range 8 {
		commands = append(commands, func() {
			for _, args := range [][]string{{"ws", "memory", "add", fmt.Sprint("fact ", i)}, {"ws", "backup"}} {
				if out := s.m.Run(args...); out.Code != 0 {
					t.Errorf("%v: exit %d\n%s", args, out.Code, out)
				}
			}
		})
	}
	together(commands...)
	if facts := s.m.Git(s.remote, "grep", "-h", " fact [0-9]$", "main"); strings.Count(facts, "fact") != 8 {
		t.Fatalf("the remote has\n%s", facts)
	}
	s.fsck()
}

func TestMachinesRaceToAFolder(t *testing.T) {
	t.Parallel()
	s := backedUp(t)
	var commands []func()
	for i := range 6 {
		m := machine(t)
		m.Expect(0, "ws", "migrate", s.remote)
		m.Write(fmt.Sprint("racer-", i), "x")
		commands = append(commands, func() {
			if out := m.Run("ws", "backup"); out.Code != 0 && out.Code != 3 {
				t.Errorf("exit %d\n%s", out.Code, out)
			}
		})
	}
	together(commands...)
	s.m.Expect(0, "ws", "sync")
	if names := s.m.Git(s.remote, "ls-tree", "--name-only", "main"); strings.Count(names, "racer-") != 6 {
		t.Fatalf("the remote has\n%s", names)
	}
}

func TestBesideGitAndABusyAgent(t *testing.T) {
	t.Parallel()
	s := backedUp(t)
	m, done := s.m, new(atomic.Bool)
	together(func() {
		defer done.Store(true)
		for range 30 {
			if out := m.Run("ws", "backup"); out.Code != 0 && !strings.Contains(out.Stdout, "keeps changing") {
				t.Errorf("exit %d\n%s", out.Code, out)
			}
		}
	}, func() {
		for i := 0; !done.Load(); i++ {
			// These may lose the race for a lock, as between two gits.
			m.Exec(m.Command("sh", "-c", fmt.Sprintf(`cd "$0"; echo %d > hand.md; git add hand.md; git commit -qm hand; git gc -q; git -C "$1" gc -q; sleep 0.05`, i), m.Workspace, s.remote))
		}
	}, func() {
		for i := 0; !done.Load(); i++ {
			path := fmt.Sprint(m.Workspace, "/busy-", i%5)
			switch _ = os.RemoveAll(path); i % 4 {
			case 0:
				_ = os.WriteFile(path, []byte(strings.Repeat("busy\n", i%5000)), 0o644)
			case 1:
				_ = os.MkdirAll(path+"/inner", 0o755)
				_ = os.WriteFile(path+"/inner/file", nil, 0o644)
			case 2:
				_ = os.Symlink("nowhere", path)
			}
		}
	})
	m.Expect(0, "ws", "backup")
	s.fsck()
	s.unchanged(t)(true)
}

func TestLiveGitLockIsRespected(t *testing.T) {
	t.Parallel()
	s := backedUp(t)
	s.m.Write("AGENTS.md", s.m.Read("AGENTS.md")+"by hand\n")
	git := s.m.Command("git", "-C", s.m.Workspace, "-c", "core.editor=sleep 4; echo slow >", "commit", "-qa")
	testkit.Check(t, git.Start())
	testkit.Eventually(t, "git's lock", func() bool { return s.m.Read(".git/COMMIT_EDITMSG") != "" })
	s.m.Expect(0, "ws", "backup")
	if testkit.Check(t, git.Wait()); s.m.Git(s.remote, "log", "-1", "--format=%s") != "slow" {
		t.Fatal("the commit that git was making is not the newest")
	}
}

func TestPermissions(t *testing.T) {
	t.Parallel()
	m := machine(t)
	remote := m.Home + "/remote.git"
	m.Write("AGENTS.md", "x")
	m.Write("locked.md", "old")
	m.Write("closed/inner.md", "old")
	m.Write("ruled/.gitignore", "private.md")
	m.Write("ruled/private.md", "diary")
	if os.Getuid() == 0 { // root can read anything
		m.Binary = m.Home + "/as-nobody"
		script(t, m.Binary, `exec setpriv --reuid=65534 --regid=65534 --clear-groups `+binary+` "$@"`)
		m.Must("sh", "-c", `chmod 755 "$0"/..; chown -R 65534:65534 "$0"`, m.Home)
	}
	m.Expect(0, "ws", "init", "--remote", remote)
	chmod := func(args ...string) { m.Must("sh", "-c", "cd .openclaw/workspace; chmod "+strings.Join(args, " ")) }
	defer chmod("-R u+rwX . " + remote)

	chmod("0 locked.md closed ruled/.gitignore")
	m.Write("new.md", "new")
	says(t, m.Expect(3, "ws", "backup"), "locked.md: unreadable", "closed/: unreadable", "ruled/: unreadable")
	if names := m.Must("git", "--git-dir", remote, "ls-tree", "-r", "--name-only", "main"); names != ".gitignore\nAGENTS.md\nclosed/inner.md\nlocked.md\nnew.md\nruled/.gitignore" {
		t.Fatalf("the remote has\n%s", names)
	}
	chmod("u+rwX locked.md closed ruled/.gitignore")

	chmod("-R a-w " + remote)
	m.Write("new.md", "newer")
	says(t, m.Expect(4, "ws", "backup"), "permission denied")
	chmod("-R u+w " + remote)
	m.Expect(0, "ws", "backup")
}

// A full disk needs a mount, so this runs as a shell script in a mount namespace of its own.
func TestFullDisk(t *testing.T) {
	t.Parallel()
	if exec.Command("unshare", "-rm", "mount", "-t", "tmpfs", "none", t.TempDir()).Run() != nil {
		testkit.Unavailable(t, "a tmpfs cannot be mounted here")
	}
	for _, full := range []struct{ dir, code string }{{".openclaw", "1"}, {"disk", "4"}} {
		m := machine(t)
		m.Must("unshare", "-rm", "sh", "-exc", `
			mkdir -p .openclaw disk; mount -t tmpfs -o size=4m none $0
			openclaw ws init --remote ~/disk/remote.git
			for spare in 0 4 8 12 16 20 60; do
				head -c 99999 /dev/urandom > .openclaw/workspace/$spare.bin
				cat /dev/zero > $0/filler || truncate -s -${spare}K $0/filler
				openclaw ws backup 2> log && exit 1 || test $? = $1
				grep -q 'free some space' log
				rm $0/filler
				git -C .openclaw/workspace fsck --strict; git -C disk/remote.git fsck --strict
				openclaw ws backup
				git -C disk/remote.git show main:$spare.bin | cmp - .openclaw/workspace/$spare.bin
			done`, full.dir, full.code)
	}
}

// peak runs the binary and returns its own peak memory in MB, without that of the programs it starts.
func peak(t *testing.T, m *testkit.Machine, code int, args ...string) int {
	t.Helper()
	out, megabytes := m.Peak(args...)
	if out.Code != code {
		t.Fatalf("%v: exit %d\n%s", args, out.Code, out)
	}
	return megabytes
}

func TestLargeFileStreams(t *testing.T) {
	t.Parallel()
	for _, transport := range []string{"path", "http", "ssh"} {
		t.Run(transport, func(t *testing.T) {
			url, env := t.TempDir()+"/remote.git", "UNUSED="
			switch transport {
			case "http":
				server := testkit.NewGitHTTP(t, false)
				url, _ = server.Create(t, "agent.git")
				env = "OPENCLAW_WS_TOKEN=" + server.Token
			case "ssh":
				server := testkit.NewSSHD(t)
				url, env = "box:"+testkit.Bare(t, url), "GIT_SSH_COMMAND="+server.Command(t, server.Address, "")
			}
			a, b := machine(t), machine(t)
			a.Setenv(env)
			b.Setenv(env)
			a.Write("AGENTS.md", "x")
			a.Must("sh", "-c", "head -c 90000000 /dev/urandom | tr -d 'A-Za-z' > .openclaw/workspace/video.bin; head -c 19000000 /dev/zero >> .openclaw/workspace/video.bin")
			up, down := peak(t, a, 0, "ws", "init", "--remote", url), peak(t, b, 0, "ws", "migrate", url)
			if t.Logf("%d MB to push, %d MB to migrate", up, down); max(up, down) > 80 {
				t.Error("memory follows the size of the file")
			}
			b.Must("cmp", a.Workspace+"/video.bin", b.Workspace+"/video.bin")
		})
	}
}

func TestLimits(t *testing.T) {
	t.Parallel()
	s := backedUp(t)
	m := s.m
	m.Write(strings.Repeat("copy/", 150)+"deep.md", "x")
	m.Write("shallow.md", "x")
	m.Must("truncate", "-s", "50G", m.Workspace+"/huge.img")
	says(t, m.Expect(3, "ws", "backup"), "deeper than the limit", "huge.img: too large")
	m.Git(s.remote, "cat-file", "-e", "main:shallow.md")

	config := m.Home + "/.openclaw/openclaw.json"
	testkit.WriteFile(t, config, "{a:"+strings.Repeat("[", 5_000_000))
	says(t, m.Expect(1, "config", "get", "workspace.path"), strconv.Itoa(200))
	m.Must("truncate", "-s", "10G", config)
	if megabytes := peak(t, m, 1, "config", "get", "workspace.path"); megabytes > 80 {
		t.Errorf("%d MB to refuse a huge configuration", megabytes)
	}
}

func TestUpkeepKeepsWhatGitRefersTo(t *testing.T) {
	t.Parallel()
	s := backedUp(t)
	m := s.m
	m.Write("AGENTS.md", m.Read("AGENTS.md")+"stashed\n")
	m.Git(m.Workspace, "stash", "-q")
	m.Git(m.Workspace, "commit", "-q", "--allow-empty", "-m", "only in the reflog")
	m.Git(m.Workspace, "reset", "-q", "HEAD~1")
	for i := range 60 {
		editMany(m, fmt.Sprint("line ", i))
		m.Expect(0, "ws", "backup")
	}
	for _, dir := range []string{m.Workspace + "/.git", s.remote} {
		if packs := strings.Count(m.Must("ls", dir+"/objects/pack"), ".pack"); packs > 25 {
			t.Errorf("%s has %d packs", dir, packs)
		}
	}
	s.fsck()
	says(t, testkit.Output{Stdout: m.Git(m.Workspace, "stash", "show", "-p") + m.Git(m.Workspace, "log", "-g", "--format=%s")}, "+stashed", "only in the reflog")
	m.Expect(0, "ws", "verify")
}
