package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"openclaw-ws/openclaw/internal/testkit"
	"openclaw-ws/openclaw/templates"
)

// side is one tool with its own copy of a workspace, and its own remote.
type side struct {
	*testkit.Machine
	git    string // empty for us
	remote string
	url    string
}

func (b *bench) sides(source string) (ours *side, peers []*side) {
	for _, git := range append([]string{""}, strings.Split(*gits, ",")...) {
		s := &side{Machine: b.machine(), git: git}
		s.remote = s.Home + "/remote.git"
		s.url = "file://" + s.remote
		s.Write(".gitignore", templates.Read("gitignore"))
		s.Must("cp", "-R", source+"/.", s.Workspace)
		// A gc that git starts in the background would run into the next measurement.
		s.Must("git", "config", "--global", "gc.auto", "0")
		s.Must("git", "config", "--global", "maintenance.auto", "false")
		peers = append(peers, s)
	}
	return peers[0], peers[1:]
}

// openclaw runs us. Exit 3 is allowed, because real files may be held.
func (s *side) openclaw(args ...string) func() {
	return func() {
		if out := s.Run(args...); out.Code != 0 && out.Code != 3 {
			s.T.Fatalf("%v: exit %d\n%s", args, out.Code, out)
		}
	}
}

// gitLine runs git commands one after the other, each given as its words.
func (s *side) gitLine(commands ...string) func() {
	return func() {
		for _, command := range commands {
			s.Must(s.git, append([]string{"-C", s.Workspace}, strings.Fields(command)...)...)
		}
	}
}

func (s *side) first() func() {
	s.Must("rm", "-rf", s.Workspace+"/.git", s.remote, s.Home+"/.openclaw/ws.json")
	testkit.Bare(s.T, s.remote)
	if s.git == "" {
		return s.openclaw("ws", "init", "--remote", s.url)
	}
	s.gitLine("init -q -b main", "remote add origin "+strings.TrimPrefix(s.url, "file://"))()
	return s.gitLine("add -A", "commit -qm backup", "push -q origin main")
}

func (s *side) touch() {
	s.Write("memory/today.md", s.Read("memory/today.md")+"- one more fact, at "+time.Now().String()+"\n")
}

func (s *side) edit() func() {
	s.touch()
	if s.git == "" {
		return s.openclaw("ws", "backup")
	}
	return s.gitLine("add -A", "commit -qm backup", "push -q origin main")
}

func (s *side) idle() func() {
	if s.git == "" {
		return s.openclaw("ws", "backup")
	}
	return func() {
		s.gitLine("add -A")()
		s.Exec(s.Command(s.git, "-C", s.Workspace, "commit", "-qm", "backup")) // fails, having nothing to commit
	}
}

func (s *side) clone() func() {
	// Each goes to a new folder: creating files just after deleting as many is several times slower on ext4.
	fresh := &side{Machine: testkit.NewMachine(s.T, s.Binary)}
	fresh.Env = slices.Concat(s.Env, []string{"HOME=" + fresh.Home})
	if s.git == "" {
		return fresh.openclaw("ws", "migrate", s.url)
	}
	return func() { fresh.Must(s.git, "clone", "-q", s.url, fresh.Workspace) }
}

// versus races the same job on every side.
func (b *bench) versus(job string, ours *side, peers []*side, prepare func(*side) func()) {
	contenders := make([]contender, len(peers))
	for i, peer := range peers {
		contenders[i] = func() func() { return prepare(peer) }
	}
	b.row(job, func() func() { return prepare(ours) }, contenders...)
}

// either runs our arguments on our side, and git's commands on the others.
func either(ours string, commands ...string) func(*side) func() {
	return func(s *side) func() {
		if s.git == "" {
			return s.openclaw(strings.Fields(ours)...)
		}
		return s.gitLine(commands...)
	}
}

func after(step func(*side), job func(*side) func()) func(*side) func() {
	return func(s *side) func() {
		step(s)
		return job(s)
	}
}

func (b *bench) jobs(title, source string) {
	ours, peers := b.sides(source)
	always := func(run func()) contender { return func() func() { return run } }
	heading(title)
	b.versus("First backup", ours, peers, (*side).first)
	size, gitSize := folderSize(ours.remote), folderSize(peers[0].remote)
	b.versus("One edit, pushed", ours, peers, (*side).edit)
	b.versus("Nothing changed", ours, peers, (*side).idle)
	b.versus("Migrate", ours, peers, (*side).clone)
	b.versus("Status", ours, peers, either("ws status", "status"))
	b.versus("Log", ours, peers, either("ws log", "log -30 --name-status"))
	b.versus("Diff", ours, peers, after((*side).touch, either("ws diff", "diff")))
	b.versus("Sync, one edit", ours, peers, after((*side).touch, either("ws sync", "add -A", "commit -qm backup", "pull -q origin main", "push -q origin main")))
	b.versus("Restore one file, pushed", ours, peers, either("ws restore memory/today.md --at HEAD~1",
		"add -A", "restore -s HEAD~1 memory/today.md", "commit -qam restore", "push -q origin main"))
	b.versus("Verify", ours, peers, func(s *side) func() {
		fresh := b.TempDir()
		return either("ws verify", "clone -q --bare "+s.url+" "+fresh, "-C "+fresh+" fsck", "status")(s)
	})
	archive := func() string { return filepath.Join(b.TempDir(), "a.tar.gz") }
	b.row("Archive (tar)", func() func() { return ours.openclaw("ws", "archive", "create", "-o", archive()) },
		func() func() { return func() { ours.Must("tar", "-czf", archive(), "-C", source, ".") } })
	b.scanRow(ours, source)
	for _, command := range []string{"--version", "config get workspace.path", "setup --check", "ws context"} {
		b.row("`"+command+"`", always(ours.openclaw(strings.Fields(command)...)))
	}

	ours.first()
	_, first := ours.Peak("ws", "init", "--remote", ours.url)
	ours.touch()
	_, edit := ours.Peak("ws", "backup")
	_, migrate := b.machine().Peak("ws", "migrate", ours.url)
	fmt.Printf("\nPeak memory: %d MB for the first backup, %d MB for one edit, %d MB to migrate. The files take %.1f MB, and the remote %.2f times git's size.\n",
		first, edit, migrate, float64(folderSize(source))/1e6, float64(size)/float64(gitSize))
}

func folderSize(dir string) (size int64) {
	_ = filepath.Walk(dir, func(_ string, info os.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			size += info.Size()
		}
		return err
	})
	return size
}
