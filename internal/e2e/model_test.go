//go:build unix

package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"openclaw-ws/openclaw/internal/testkit"
)

var (
	modelSeeds = flag.Int("model-seeds", 24, "how many seeds TestModel tries")
	firstSeed  = flag.Int("model-from", 0, "the first of them")
	modelSteps = flag.Int("model-steps", 45, "how many steps each takes")
)

// world is three machines on one remote, and a model that knows only what was written there and what was asked for.
// Every line that is written is unique, so that it can be followed wherever it goes.
type world struct {
	t        *testing.T
	random   *rand.Rand
	remote   string
	machines []*testkit.Machine
	story    []string
	serial   int

	vaultKey string
	away     bool
	// private has the values that must never be on the remote in the clear.
	private map[string]bool
	// alive has the lines that nobody has deleted, replaced or left out.
	alive map[string]bool
	wiped map[*testkit.Machine]bool
}

// TestModel does anything that we offer, in any order, and checks the promises after each step.
func TestModel(t *testing.T) {
	t.Parallel()
	seeds := []int{190, 223, 232, 304, 337} // each once lost a line to a file that was held during a sync
	for seed := *firstSeed; seed < *firstSeed+*modelSeeds; seed++ {
		seeds = append(seeds, seed)
	}
	slices.Sort(seeds)
	for _, seed := range slices.Compact(seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, uint64(seed))
			for range *modelSteps {
				w.step(w.machines[w.random.IntN(len(w.machines))])
				w.checkNothingLeaked()
			}
			w.checkAllComesTogether()
		})
	}
}

var modelFiles = []string{"MEMORY.md", "memory/a.md", "memory/b.md", "笔记/c d.md", "code.py", "skills/s/SKILL.md", "ideas", "ideas/x.md"}

func newWorld(t *testing.T, seed uint64) *world {
	t.Helper()
	w := &world{
		t: t, random: rand.New(rand.NewPCG(seed, 1)), remote: t.TempDir() + "/remote.git",
		private: map[string]bool{}, alive: map[string]bool{}, wiped: map[*testkit.Machine]bool{},
	}
	first := machine(t)
	w.machines = []*testkit.Machine{first, machine(t), machine(t)}
	for _, name := range []string{"AGENTS.md", "SOUL.md", "USER.md", "MEMORY.md", "memory/a.md"} {
		first.Write(name, w.line()+w.line()+w.line())
	}
	w.run(first, "init", "--remote", w.remote)
	w.run(w.machines[1], "migrate", w.remote)
	w.run(w.machines[2], "migrate", w.remote)
	return w
}

func (w *world) fail(format string, args ...any) {
	w.t.Helper()
	w.t.Fatalf("%s\nafter\n%s", fmt.Sprintf(format, args...), strings.Join(w.story, "\n"))
}

func (w *world) tell(m *testkit.Machine, what ...string) {
	w.story = append(w.story, fmt.Sprint(slices.Index(w.machines, m), ": ", strings.Join(what, " ")))
}

func (w *world) line() string {
	w.serial++
	line := fmt.Sprintf("line %d of the notes.\n", w.serial)
	w.alive[line] = true
	return line
}

func (w *world) secret() string {
	w.serial++
	value := testkit.Fake("ghp_{{alnum:36}}", uint64(w.serial))
	w.private[value] = true
	return value
}

// release frees the model from keeping some content.
func (w *world) release(content string) {
	for line := range strings.Lines(content) {
		delete(w.alive, line)
	}
}

// result is the part of a command's JSON that scripts rely on.
type result struct {
	code       int
	text       string
	Workspaces []struct {
		Pushed, Healthy bool
		Commit          string
		Held            []struct{ Path string }
		NotCovered      []struct{ What string } `json:"not_covered"`
	}
	Findings []struct{ Path, Fingerprint string }
}

// run runs a command, which may need the user but must not fail, and must show no secret.
func (w *world) run(m *testkit.Machine, args ...string) result {
	w.t.Helper()
	r := w.try(m, args...)
	if r.code == 1 || r.code == 2 || (r.code == 4 && !w.away) {
		w.fail("%v: exit %d\n%s", args, r.code, r.text)
	}
	return r
}

func (w *world) try(m *testkit.Machine, args ...string) result {
	w.t.Helper()
	out := m.Run(append([]string{"ws", "--json"}, args...)...)
	w.tell(m, strings.Join(args, " "), fmt.Sprint("-> ", out.Code))
	r := result{code: out.Code, text: out.String()}
	if err := json.Unmarshal([]byte(out.Stdout), &r); err != nil {
		w.fail("%v printed no JSON: %s", args, out)
	}
	for value := range w.private {
		if strings.Contains(r.text, value) {
			w.fail("%v showed %s", args, value)
		}
	}
	return r
}

func (w *world) files(m *testkit.Machine) map[string]string {
	files, err := testkit.Tree(m.Workspace)
	testkit.Check(w.t, err)
	for name, content := range files {
		_, files[name], _ = strings.Cut(content, " ") // without its mode
	}
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasPrefix(name, ".openclaw-vault/") })
	return files
}

// add appends to a file, unless a file or folder is in its way.
func (w *world) add(m *testkit.Machine, name, content string) {
	path := filepath.Join(m.Workspace, name)
	if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(m.Read(name)+content), 0o644) != nil {
		w.release(content)
		return
	}
	w.tell(m, "add to", name, strings.TrimSpace(content))
}

func (w *world) step(m *testkit.Machine) {
	name := modelFiles[w.random.IntN(len(modelFiles))]
	operations := []struct {
		weight int
		do     func()
	}{
		{16, func() { w.add(m, name, w.line()) }},
		{2, func() { w.replaceLine(m, name) }},
		{2, func() { w.remove(m, name) }},
		{2, func() { w.rename(m, name) }},
		{4, func() { w.add(m, name, "token "+w.secret()+"\n"+w.line()) }},
		{2, func() { w.writeCredential(m) }},
		{3, func() { w.removeSecrets(m) }},
		{10, func() { w.backup(m) }},
		{12, func() { w.run(m, "sync") }},
		{3, func() { w.checkStatus(m) }},
		{2, func() { w.restore(m, name) }},
		{1, func() { w.moveHouse(m) }},
		{1, func() { w.allow(m) }},
		{1, func() { w.exclude(m) }},
		{1, func() { w.overwriteRules(m) }},
		{2, func() { w.enableVault(m) }},
		{2, func() { w.giveOrTakeKey(m) }},
		{2, func() { w.plainGit(m) }},
		{1, func() { w.wipe(m) }},
		{1, func() { w.loseRepository(m) }},
		{1, func() { w.loseCaches(m) }},
		{2, w.toggleRemote},
	}
	var lots []func()
	for _, operation := range operations {
		lots = append(lots, slices.Repeat([]func(){operation.do}, operation.weight)...)
	}
	lots[w.random.IntN(len(lots))]()
}

func (w *world) replaceLine(m *testkit.Machine, name string) {
	if lines := slices.Collect(strings.Lines(m.Read(name))); len(lines) > 0 {
		i := w.random.IntN(len(lines))
		w.release(lines[i])
		lines[i] = w.line()
		m.Write(name, strings.Join(lines, ""))
		w.tell(m, "replace a line of", name, "with", strings.TrimSpace(lines[i]))
	}
}

func (w *world) remove(m *testkit.Machine, name string) {
	if content := m.Read(name); content != "" && name != "MEMORY.md" {
		w.release(content)
		testkit.Check(w.t, os.Remove(m.Workspace+"/"+name))
		w.tell(m, "remove", name)
	}
}

func (w *world) rename(m *testkit.Machine, name string) {
	to := fmt.Sprintf("moved/%d/%s", w.serial, filepath.Base(name))
	if m.Read(name) != "" && m.Read(to) == "" && name != "MEMORY.md" {
		m.Write(to, "")
		testkit.Check(w.t, os.Rename(m.Workspace+"/"+name, m.Workspace+"/"+to))
		w.tell(m, "rename", name, to)
	}
}

// writeCredential writes a value that only its file's name protects.
func (w *world) writeCredential(m *testkit.Machine) {
	w.serial++
	value := fmt.Sprintf("plum walrus kettle %d.", w.serial)
	w.private[value] = true
	m.Write("master.key", value+"\n")
	w.tell(m, "write master.key", value)
}

var tokenLine = regexp.MustCompile(`(?m)^token .*\n`)

func (w *world) removeSecrets(m *testkit.Machine) {
	for name, content := range w.files(m) {
		if clean := tokenLine.ReplaceAllString(content, ""); clean != content {
			m.Write(name, clean)
		}
	}
	w.tell(m, "remove the secrets")
}

// backup checks that it changes no file, and that "pushed" is true.
func (w *world) backup(m *testkit.Machine) {
	before := w.files(m)
	r := w.run(m, "backup")
	if !maps.Equal(before, w.files(m)) {
		w.fail("a backup changed the files")
	}
	if saved := r.Workspaces[0]; saved.Pushed && m.Git(w.remote, "branch", "--contains", saved.Commit) == "" {
		w.fail("the remote lacks what was called pushed")
	}
}

// checkStatus checks that "safe" means that the agent would come back, and that whatever would not is named before and after.
func (w *world) checkStatus(m *testkit.Machine) {
	if w.away {
		w.run(m, "status")
		return
	}
	w.run(m, "sync")
	before := w.run(m, "status")
	fresh := machine(w.t)
	fresh.Setenv("OPENCLAW_WS_VAULT_KEY=" + w.vaultKey)
	after := w.run(fresh, "migrate", w.remote)
	if w.wiped[m] {
		return
	}
	back := strings.Join(slices.Collect(maps.Values(w.files(fresh))), "")
	for name, content := range w.files(m) {
		isMissing := slices.ContainsFunc(slices.Collect(strings.Lines(content)), func(line string) bool { return w.alive[line] && !strings.Contains(back, line) })
		if isMissing && (!before.names(name) || !after.names(name) || before.Workspaces[0].Healthy) {
			w.fail("%s would not come back, and is not named in both\n%s\n%s", name, before.text, after.text)
		}
	}
}

func (r result) names(name string) bool {
	said := r.Workspaces[0]
	return slices.ContainsFunc(said.Held, func(h struct{ Path string }) bool { return h.Path == name }) ||
		slices.ContainsFunc(said.NotCovered, func(gap struct{ What string }) bool { return gap.What == name })
}

// restore checks that what it replaces can be had again: from the commit that it names, or from a private copy.
func (w *world) restore(m *testkit.Machine, name string) {
	before, at := m.Read(name), fmt.Sprint("HEAD~", w.random.IntN(3))
	if w.wiped[m] {
		return
	}
	w.try(m, "restore", name, "--at", at)
	if strings.HasPrefix(name, "ideas") || m.Read(name) == before {
		w.releaseAllBut(m, name)
		return
	}
	kept := m.Must("sh", "-c", `git -C "$0" log -p --all --format=; cat "$0/$1"; find .local -path '*/replaced/*' -type f -exec cat {} +; true`, m.Workspace, name) + "\n"
	for line := range strings.Lines(before) {
		if w.alive[line] && !strings.Contains(kept, line) && w.vaultKey == "" {
			w.fail("a restore destroyed %q", line)
		}
	}
	w.release(before)
	w.releaseAllBut(m, name)
}

// releaseAllBut frees the lines that a path ever had in this machine's history, and has no more.
func (w *world) releaseAllBut(m *testkit.Machine, name string) {
	had := m.Git(m.Workspace, "log", "-p", "--format=", "--", name) + "\n"
	for line := range w.alive {
		if strings.Contains(had, line) && !strings.Contains(m.Read(name), line) {
			delete(w.alive, line)
		}
	}
}

// moveHouse migrates over the workspace. What was there must be set aside whole.
func (w *world) moveHouse(m *testkit.Machine) {
	if w.away {
		return
	}
	w.run(m, "backup")
	before := w.files(m)
	aside := regexp.MustCompile(`"set_aside": "(.*)"`).FindStringSubmatch(w.run(m, "migrate", w.remote).text)[1]
	if !maps.Equal(before, w.files(&testkit.Machine{Workspace: aside})) {
		w.fail("what was there is not all in %s", aside)
	}
	for name, content := range before {
		if saved := m.Exec(m.Command("git", "-C", aside, "show", "HEAD:"+name)); saved.Stdout != content {
			w.releaseUnless(content, saved.Stdout) // it was held, and is only in what was set aside
		}
	}
	testkit.Check(w.t, os.RemoveAll(aside))
	w.wiped[m] = false
}

func (w *world) releaseUnless(content, kept string) {
	for line := range strings.Lines(content) {
		if !strings.Contains(kept, line) {
			delete(w.alive, line)
		}
	}
}

func (w *world) allow(m *testkit.Machine) {
	for _, finding := range w.run(m, "scan").Findings {
		if line := tokenLine.FindString(m.Read(finding.Path)); line != "" {
			w.run(m, "secrets", "allow", finding.Fingerprint)
			delete(w.private, strings.Fields(line)[1])
			for _, more := range tokenLine.FindAllString(m.Read(finding.Path), -1) { // the model cannot tell which it was
				delete(w.private, strings.Fields(more)[1])
			}
			return
		}
	}
}

// exclude leaves something out by name or by pattern, and then writes there what must stay here.
func (w *world) exclude(m *testkit.Machine) {
	if w.wiped[m] {
		return
	}
	w.serial++
	dir, value := fmt.Sprint("private", w.serial), fmt.Sprintf("dear diary %d.", w.serial)
	w.run(m, "exclude", []string{dir, dir + "/*.md"}[w.random.IntN(2)])
	w.private[value] = true
	m.Write(dir+"/diary.md", value+"\n")
}

func (w *world) overwriteRules(m *testkit.Machine) {
	m.Write(".gitignore", "dist/\n")
	w.tell(m, "overwrite .gitignore")
}

func (w *world) enableVault(m *testkit.Machine) {
	own := slices.Clone(m.Env)
	m.Setenv("OPENCLAW_WS_VAULT_KEY=" + w.vaultKey)
	if key := regexp.MustCompile(`AGE-SECRET-KEY-[\w-]+`).FindString(w.run(m, "vault", "enable").text); key != "" {
		w.vaultKey = key
	}
	m.Env = own
}

func (w *world) giveOrTakeKey(m *testkit.Machine) {
	key := []string{w.vaultKey, ""}[w.random.IntN(2)]
	m.Setenv("OPENCLAW_WS_VAULT_KEY=" + key)
	w.tell(m, fmt.Sprint("has the key: ", key != ""))
	if key != "" {
		w.try(m, "vault", "unlock")
	}
}

// plainGit commits as a leftover crontab line would, past the hook.
func (w *world) plainGit(m *testkit.Machine) {
	if !strings.Contains(m.Read(".gitignore"), "openclaw") || w.wiped[m] {
		return // with no rules, git would be asked to take what is private
	}
	m.Exec(m.Command("sh", "-c", `cd "$0"; git add -A -- . ':!private*'; git commit -qm auto --no-verify; git gc -q`, m.Workspace))
	w.tell(m, "commit with git")
}

// wipe destroys the files, and follows the advice that it gets.
func (w *world) wipe(m *testkit.Machine) {
	w.run(m, "backup")
	for name, content := range w.files(m) {
		w.releaseUnless(content, m.Exec(m.Command("git", "-C", m.Workspace, "show", "HEAD:"+name)).Stdout)
	}
	how := []string{"rm -rf ./*", "find * -type f -exec truncate -s0 {} +", "rm -rf ./* .gitignore .openclaw-*"}[w.random.IntN(3)]
	m.Must("sh", "-c", `cd "$0"; `+how, m.Workspace)
	w.tell(m, how)
	if r := w.run(m, "backup"); !strings.Contains(r.text, "emptied or reset") {
		w.fail("the wipe was not noticed\n%s", r.text)
	}
	w.run(m, "restore")
}

func (w *world) loseRepository(m *testkit.Machine) {
	if w.away {
		return
	}
	w.run(m, "backup")
	w.add(m, "MEMORY.md", w.line())
	before := w.files(m)
	testkit.Check(w.t, os.RemoveAll(m.Workspace+"/.git"))
	w.tell(m, "lose .git")
	w.run(m, "init", "--remote", w.remote)
	after := w.files(m)
	delete(before, ".gitignore")
	delete(after, ".gitignore")
	if !maps.Equal(before, after) {
		w.fail("joining the backup again changed the files")
	}
}

func (w *world) loseCaches(m *testkit.Machine) {
	m.Must("sh", "-c", `cd "$0"/.git; rm -f index openclaw/journal.json`, m.Workspace)
	w.tell(m, "lose the caches")
}

func (w *world) toggleRemote() {
	from, to := w.remote, w.remote+"-away"
	if w.away {
		from, to = to, from
	}
	testkit.Check(w.t, os.Rename(from, to))
	w.away = !w.away
	w.story = append(w.story, fmt.Sprint("the remote is away: ", w.away))
}

func (w *world) checkNothingLeaked() {
	if last := w.story[len(w.story)-1]; w.away || len(w.private) == 0 || !strings.Contains(last, "->") {
		return
	}
	stored := w.machines[0].Git(w.remote, "cat-file", "--batch-all-objects", "--batch")
	for value := range w.private {
		if strings.Contains(stored, value) {
			w.fail("%s is on the remote", value)
		}
	}
}

// checkAllComesTogether does what the messages ask for, and requires that the machines then agree and have every line.
func (w *world) checkAllComesTogether() {
	if w.away {
		w.toggleRemote()
	}
	for range 4 {
		for _, m := range w.machines {
			m.Setenv("OPENCLAW_WS_VAULT_KEY=" + w.vaultKey)
			w.removeSecrets(m)
			w.run(m, "sync")
		}
	}
	w.checkNothingLeaked()
	fresh := machine(w.t)
	fresh.Setenv("OPENCLAW_WS_VAULT_KEY=" + w.vaultKey)
	w.run(fresh, "migrate", w.remote)
	shared := func(m *testkit.Machine) map[string]string {
		files := w.files(m)
		maps.DeleteFunc(files, func(name, _ string) bool {
			return strings.HasPrefix(name, "private") || strings.HasSuffix(name, ".key")
		})
		return files
	}
	back := shared(fresh)
	all := strings.Join(slices.Collect(maps.Values(back)), "")
	for line := range w.alive {
		if !strings.Contains(all, line) {
			w.fail("%q is lost", line)
		}
	}
	for i, m := range w.machines {
		if own := shared(m); !maps.Equal(own, back) {
			w.fail("machine %d has\n%q\nand a new one gets\n%q\n%s", i, own, back, m.Run("ws", "status"))
		}
		m.Fsck(m.Workspace)
	}
	fresh.Fsck(w.remote)
}
