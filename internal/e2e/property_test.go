//go:build unix

package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"openclaw-ws/openclaw/internal/testkit"
)

var seeds = flag.Int("seeds", 4, "how many seeds the property tests try")

func eachSeed(t *testing.T, test func(t *testing.T, pick func(...string) string, random *rand.Rand)) {
	t.Helper()
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			test(t, func(from ...string) string { return from[random.IntN(len(from))] }, random)
		})
	}
}

// Three machines write, back up and sync in any order. No line that was written is lost, and all converge.
func TestThreeMachinesConverge(t *testing.T) {
	t.Parallel()
	eachSeed(t, func(t *testing.T, pick func(...string) string, random *rand.Rand) {
		remote, machines := t.TempDir()+"/remote.git", []*testkit.Machine{machine(t), machine(t), machine(t)}
		machines[0].Expect(0, "ws", "init", "--remote", remote)
		machines[1].Expect(0, "ws", "migrate", remote)
		machines[2].Expect(0, "ws", "migrate", remote)
		run := func(m *testkit.Machine, verb string) {
			if out := m.Run("ws", verb); out.Code != 0 && out.Code != 3 {
				t.Fatalf("%s: exit %d\n%s", verb, out.Code, out)
			}
		}
		alive := map[string]bool{}
		for step := range 90 {
			m, line := machines[random.IntN(3)], fmt.Sprintf("line %d.\n", step)
			name := pick("MEMORY.md", "memory/day.md", "memory/day.md", "笔记/a.md", "code.py")
			lines := slices.Collect(strings.Lines(m.Read(name)))
			switch action, at := random.IntN(12), random.IntN(len(lines)+1); {
			case action < 3:
				alive[line], lines = true, append(lines, line)
			case action == 3:
				alive[line], lines = true, slices.Insert(lines, at, line)
			case action == 4 && at < len(lines):
				alive[line], alive[lines[at]], lines[at] = true, false, line
			case action == 5 && !strings.Contains(strings.ToLower(name), "memory"):
				for _, gone := range lines {
					alive[gone] = false
				}
				_ = os.Remove(m.Workspace + "/" + name)
				continue
			default:
				run(m, pick("backup", "sync", "sync"))
				continue
			}
			m.Write(name, strings.Join(lines, ""))
		}
		for _, m := range slices.Concat(machines, machines) {
			run(m, "sync")
		}
		tip := machines[0].Git(remote, "for-each-ref")
		for _, m := range machines {
			m.Expect(0, "ws", "sync")
			sameFiles(t, m.Workspace, machines[0].Workspace)
			m.Fsck(m.Workspace)
		}
		if now := machines[0].Git(remote, "for-each-ref"); now != tip || strings.Contains(now, "machines/") {
			t.Fatalf("the remote has not settled:\n%s\n%s", tip, now)
		}
		all := machines[0].Git(remote, "grep", "-h", "", "main") + "\n"
		for line, wanted := range alive {
			if wanted && !strings.Contains(all, line) {
				t.Errorf("%q is lost", line)
			}
		}
		if strings.Contains(all, "<<<<<<<") {
			t.Error("there is a conflict marker")
		}
	})
}

// A backup takes exactly the files that git would, under random rules at every level.
func TestIgnoreRulesMatchGit(t *testing.T) {
	t.Parallel()
	eachSeed(t, func(t *testing.T, pick func(...string) string, random *rand.Rand) {
		for range 8 {
			m, dirs := machine(t), []string{"", "a/", "b/", "a/b/", "a/b/a/", "文 档/", "b/a/"}
			for range 40 {
				m.Write(pick(dirs...)+pick("x", "y.txt", "X.TXT", "z.md", "#c", "!d", "e f", "[g]", "记.md", "ab"), "content")
			}
			rules := func() string {
				var lines []string
				for range random.IntN(5) {
					lines = append(lines, pick("", "", "", "!")+pick("", "", "/", "**/", "a/", "*/", "a/**/", "b/")+
						pick("*", "**", "x", "a", "b", "*.txt", "?.md", "[a-x]", "[!x]*", `\#c`, `\!d`, "e f", `\[g]`, "文 档", "a*", "*b", "#c")+pick("", "", "", "/", "/*", "/**", "  "))
				}
				return pick("", "", "\ufeff") + strings.Join(lines, pick("\n", "\n", "\r\n"))
			}
			m.Git(m.Workspace, "init", "-q")
			for _, name := range []string{".gitignore", "a/.gitignore", "a/b/.gitignore", "b/.gitignore", ".git/info/exclude", "../../.config/git/ignore"} {
				m.Write(name, rules())
			}
			listed := strings.Split(m.Git(m.Workspace, "ls-files", "-z", "--others", "--exclude-standard"), "\x00")
			m.Expect(0, "ws", "init")
			saved := strings.Split(m.Git(m.Workspace, "ls-tree", "-z", "-r", "--name-only", "HEAD"), "\x00")
			slices.Sort(listed)
			if slices.Sort(saved); !slices.Equal(listed, saved) {
				t.Fatalf("git takes\n%q\nand we took\n%q\n%s", listed, saved, m.Must("sh", "-c", "tail -n 6 $(find . -name .gitignore) .config/git/ignore .openclaw/workspace/.git/info/exclude"))
			}
		}
	})
}
