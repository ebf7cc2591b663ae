//go:build linux

package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"openclaw-ws/openclaw/internal/testkit"
)

var kills = flag.Int("kills", 36, "how many times TestKill kills the program")

// scene is a machine just before a command that will be killed.
type scene struct {
	m      *testkit.Machine
	remote string
	args   []string
	// check runs after the kill, and again with done set after the command has been repeated.
	check func(done bool)
}

func backedUp(t *testing.T) scene {
	t.Helper()
	s := scene{m: machine(t), remote: t.TempDir() + "/remote.git"}
	testkit.Generate(t, s.m.Workspace, 60, 200<<10, 1)
	s.m.Expect(0, "ws", "init", "--remote", s.remote)
	return s
}

func editMany(m *testkit.Machine, line string) {
	for i := range 12 {
		name := fmt.Sprintf("memory/shared-%d.md", i)
		m.Write(name, m.Read(name)+line+"\n")
	}
}

// unchanged returns a check that the files stay as they are now, and reach the remote.
func (s scene) unchanged(t *testing.T) func(bool) {
	t.Helper()
	before, err := testkit.Tree(s.m.Workspace)
	testkit.Check(t, err)
	return func(done bool) {
		roots := []string{s.m.Workspace}
		if done {
			roots = append(roots, t.TempDir())
			s.m.Must("git", "clone", "-q", s.remote, roots[1])
		}
		for _, root := range roots {
			now, err := testkit.Tree(root)
			testkit.Check(t, err)
			for name, content := range before {
				if now[name] != content {
					t.Fatalf("%s is lost or changed in %s", name, root)
				}
			}
		}
	}
}

var scenes = map[string]func(t *testing.T) scene{
	"init": func(t *testing.T) scene {
		s := scene{m: machine(t), remote: t.TempDir() + "/remote.git"}
		testkit.Generate(t, s.m.Workspace, 60, 200<<10, 1)
		s.args, s.check = []string{"ws", "init", "--remote", s.remote}, s.unchanged(t)
		return s
	},
	"backup": func(t *testing.T) scene {
		s := backedUp(t)
		editMany(s.m, "new")
		s.args, s.check = []string{"ws", "backup"}, s.unchanged(t)
		return s
	},
	"upkeep": func(t *testing.T) scene {
		s := backedUp(t)
		for i := range 23 {
			editMany(s.m, fmt.Sprint("line ", i))
			s.m.Expect(0, "ws", "backup")
		}
		editMany(s.m, "last")
		s.args, s.check = []string{"ws", "backup"}, s.unchanged(t)
		return s
	},
	"migrate": func(t *testing.T) scene {
		old := backedUp(t)
		s := scene{m: machine(t), remote: old.remote, args: []string{"ws", "migrate", old.remote}}
		s.m.Write("seeded.md", "was here")
		s.check = func(done bool) {
			if s.m.Must("find", s.m.Home, "-name", "seeded.md") == "" {
				t.Fatal("what was there is lost")
			} else if done {
				sameFiles(t, old.m.Workspace, s.m.Workspace)
			}
		}
		return s
	},
	"restore": func(t *testing.T) scene {
		s := backedUp(t)
		editMany(s.m, "old")
		s.m.Expect(0, "ws", "backup", "--tag", "old")
		editMany(s.m, "unsaved")
		s.args = []string{"ws", "restore", "--at", "old"}
		s.check = func(done bool) {
			if done && (s.m.Read("memory/shared-7.md") != "old\n" || strings.Count(s.m.Git(s.remote, "log", "-p", "main"), "\n+unsaved") != 12) {
				t.Fatal("the restore is unfinished, or cannot be undone")
			}
		}
		return s
	},
	"sync": func(t *testing.T) scene {
		s, other := backedUp(t), machine(t)
		other.Expect(0, "ws", "migrate", s.remote)
		editMany(other, "theirs")
		other.Write("theirs.md", "x")
		other.Expect(0, "ws", "backup")
		editMany(s.m, "ours")
		s.args = []string{"ws", "sync"}
		s.check = func(done bool) {
			for i := range 12 {
				if got := s.m.Read(fmt.Sprintf("memory/shared-%d.md", i)); got != "ours\ntheirs\n" && (done || got != "ours\n") {
					t.Fatalf("note %d is %q", i, got)
				}
			}
			if done {
				s.m.Git(s.remote, "cat-file", "-e", "main:theirs.md")
			}
		}
		return s
	},
}

func (s scene) fsck() {
	for _, dir := range []string{s.m.Workspace + "/.git", s.remote} {
		if _, err := os.Stat(dir + "/HEAD"); err == nil {
			s.m.Fsck(dir)
		}
	}
}

func TestKill(t *testing.T) {
	t.Parallel()
	for name, prepare := range scenes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			random, whole := rand.New(rand.NewPCG(1, 1)), prepare(t)
			start := time.Now()
			whole.m.Expect(0, whole.args...)
			span := time.Since(start)
			for hits := 0; hits*len(scenes) < *kills && !t.Failed(); {
				t.Run("", func(t *testing.T) {
					s := prepare(t)
					victim := s.m.Command(binary, s.args...)
					testkit.Check(t, victim.Start())
					time.Sleep(time.Duration(random.Int64N(int64(span))))
					if _, _ = victim.Process.Kill(), victim.Wait(); victim.ProcessState.Exited() {
						span = span * 9 / 10 // too late to count
						return
					}
					hits, span = hits+1, span*41/40
					s.fsck()
					s.check(false)
					s.m.Expect(0, s.args...)
					s.fsck()
					s.check(true)
				})
			}
		})
	}
}

// A kill does not show what a power cut would, so the order of system calls is checked instead.
func TestSyncsBeforeItPoints(t *testing.T) {
	t.Parallel()
	s, log := backedUp(t), filepath.Join(t.TempDir(), "trace")
	s.m.Write("notes.md", "x")
	s.m.Must(testkit.Need(t, "strace"), "-f", "-qq", "-y", "-e", "trace=fsync,fdatasync,rename,renameat,renameat2", "-e", "signal=none", "-o", log, binary, "ws", "backup")

	synced, unfinished, pointed := map[string]bool{}, map[string]string{}, 0
	var unsyncedNames []string
	for line := range strings.Lines(s.m.Must("cat", log)) {
		thread, call, _ := strings.Cut(line, " ")
		if strings.Contains(call, "resumed>") {
			call = unfinished[thread]
		} else if strings.Contains(call, "<unfinished") && strings.Contains(call, "sync(") { // a sync counts once it has returned
			unfinished[thread] = call
			continue
		}
		delete(unfinished, thread)
		if m := regexp.MustCompile(`sync\(\d+<(.*?)>`).FindStringSubmatch(call); m != nil {
			synced[m[1]] = true
			unsyncedNames = slices.DeleteFunc(unsyncedNames, func(name string) bool { return filepath.Dir(name) == m[1] })
		} else if m := regexp.MustCompile(`rename.*?"(.*?)".*?"(.*?)"`).FindStringSubmatch(call); m != nil && !strings.Contains(m[2], "journal") {
			if !synced[m[1]] {
				t.Errorf("%s got its name before it was synced", m[2])
			}
			if strings.Contains(m[2], "/refs/") {
				if pointed++; len(unsyncedNames) > 0 {
					t.Errorf("%s moved before %s were durable", m[2], unsyncedNames)
				}
			}
			if strings.Contains(m[2], "/objects/") || strings.Contains(m[2], "/refs/heads/") {
				unsyncedNames = append(unsyncedNames, m[2])
			}
		}
	}
	if pointed != 3 || len(unsyncedNames) > 0 {
		t.Fatalf("%d refs moved, and %s never became durable", pointed, unsyncedNames)
	}
}
