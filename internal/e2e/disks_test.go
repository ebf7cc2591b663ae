//go:build linux

package e2e

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"openclaw-ws/openclaw/internal/testkit"
)

// mountExFAT mounts a real disk that ignores case, and has neither modes nor links.
func mountExFAT(t *testing.T) string {
	t.Helper()
	m, format, mount := machine(t), testkit.Need(t, "mkfs.exfat"), testkit.Need(t, "mount.exfat-fuse")
	if _, err := os.Stat("/dev/fuse"); err != nil || os.Getuid() != 0 {
		testkit.Unavailable(t, "mounting a disk takes root and FUSE")
	}
	image, dir := m.Home+"/image", m.Home+"/disk"
	m.Must("sh", "-c", `mkdir "$0"; truncate -s 64M "$1"; "$2" "$1"`, dir, image, format)
	loop := m.Must(testkit.Need(t, "losetup"), "-f", "--show", image)
	t.Cleanup(func() { m.Exec(m.Command("sh", "-c", `umount "$0"; losetup -d "$1"`, dir, loop)) })
	m.Must(mount, loop, dir)
	return dir
}

func TestDiskThatIgnoresCase(t *testing.T) {
	t.Parallel()
	disk, remote := mountExFAT(t), t.TempDir()+"/remote.git"
	a, b := machine(t), machine(t)
	b.Workspace = disk + "/workspace"
	b.Setenv("OPENCLAW_WORKSPACE_DIR=" + b.Workspace)
	spelt := func(m *testkit.Machine, want string) {
		t.Helper()
		if got := m.Must("sh", "-c", `cd "$0"; find . -ipath "./$1"`, m.Workspace, want); got != "./"+want {
			t.Fatalf("%s is spelt %q", want, got)
		}
	}
	saved := map[string]string{
		"notes.md": "precious", "Plans/a.md": "plan", "Twin.md": "upper", "twin.md": "lower", "Dir/a.md": "a", "dir/b.md": "b",
		"caf\u00e9.md": "composed", "cafe\u0301.md": "decomposed", "what?.md": "forbidden",
	}
	for name, content := range saved {
		a.Write(name, content)
	}
	testkit.Check(t, os.Symlink("notes.md", a.Workspace+"/link"))
	says(t, a.Expect(0, "ws", "init", "--remote", remote), "Dir and dir differ", "Unicode form")
	says(t, b.Expect(3, "ws", "migrate", remote), "twin.md could not be written", "dir/b.md could not be written")

	// A rename of a file, and of a folder that an ignored file keeps alive.
	b.Write("Plans/.DS_Store", "x")
	a.Must("sh", "-c", `cd "$0"; mv notes.md Notes.md; mv Plans plans; printf ' more' >> twin.md`, a.Workspace)
	a.Expect(0, "ws", "sync", "--json")
	b.Expect(3, "ws", "sync")
	spelt(b, "Notes.md")
	spelt(b, "plans/a.md")

	// What this disk cannot hold is not deleted elsewhere, even once the index is lost.
	testkit.Check(t, os.Remove(b.Workspace+"/.git/index"))
	b.Expect(0, "ws", "sync")
	a.Expect(0, "ws", "sync")
	if a.Read("twin.md") != "lower more" || a.Read("Twin.md") != "upper" || a.Read("dir/b.md") != "b" || a.Read("what?.md") == "" {
		t.Fatal(a.Git(remote, "log", "--stat", "main"))
	}
	a.Git(remote, "cat-file", "-e", "main:link")

	b.Expect(0, "ws", "restore", "--at", "HEAD~1")
	spelt(b, "notes.md")
}

func TestTwinTagsOnAFolderThatIgnoresCase(t *testing.T) {
	t.Parallel()
	m, remote := machine(t), mountExFAT(t)+"/remote.git"
	m.Expect(0, "ws", "init", "--remote", remote)
	m.Expect(0, "ws", "backup", "--tag", "One")
	m.Write("notes.md", "x")
	says(t, m.Expect(3, "ws", "backup", "--tag", "one"), "stays on this machine")
	m.Expect(0, "ws", "backup")
	m.Expect(0, "ws", "verify")
}

// A second write to a dirty mapped page changes no timestamp.
func TestWriteThroughMmap(t *testing.T) {
	t.Parallel()
	m, remote := machine(t), t.TempDir()+"/remote.git"
	m.Write("state.bin", strings.Repeat(".", 8192))
	file, err := os.OpenFile(m.Workspace+"/state.bin", os.O_RDWR, 0)
	testkit.Check(t, err)
	defer file.Close()
	page, err := syscall.Mmap(int(file.Fd()), 0, 8192, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	testkit.Check(t, err)
	defer func() { testkit.Check(t, syscall.Munmap(page)) }()
	copy(page, "first")
	time.Sleep(50 * time.Millisecond) // for the timestamp to settle
	m.Expect(0, "ws", "init", "--remote", remote)

	copy(page, "later")
	m.Expect(3, "ws", "verify")
	m.Expect(0, "ws", "backup")
	m.Git(remote, "grep", "-q", "later", "main")

	copy(page, "again")
	today, earlier := time.Now().UTC().Format(time.DateOnly)+"T", time.Now().UTC().AddDate(0, 0, -2).Format(time.DateOnly)+"T"
	m.Write(".git/openclaw/journal.json", strings.ReplaceAll(m.Read(".git/openclaw/journal.json"), today, earlier))
	m.Expect(0, "ws", "backup")
	m.Git(remote, "grep", "-q", "again", "main")
}

func TestRootLeavesFilesToTheirOwner(t *testing.T) {
	t.Parallel()
	if os.Getuid() != 0 {
		testkit.Unavailable(t, "this takes root")
	}
	m := machine(t)
	remote := m.Home + "/remote.git"
	m.Write("AGENTS.md", "x")
	m.Write("deep/er/note.md", "x")
	m.Expect(0, "ws", "init", "--remote", remote)
	m.Must("sh", "-c", `chown -R 4242:4242 "$0"; rm -r "$1/deep"; echo damaged > "$1/AGENTS.md"`, m.Home, m.Workspace)
	for _, args := range [][]string{
		{"restore"}, {"memory", "add", "a fact"}, {"skills", "new", "weekly"}, {"file", "write", "canvas/idea.md", "x"},
		{"exclude", "big"}, {"backup", "--tag", "one"}, {"verify"}, {"migrate", remote},
	} {
		m.Expect(0, append([]string{"ws"}, args...)...)
		if roots := m.Must("find", m.Home, "-user", "0"); roots != "" {
			t.Fatalf("%s left to root:\n%s", args[0], roots)
		}
	}
}

func TestServerThatLostObjects(t *testing.T) {
	t.Parallel()
	m, _, _, dir := overHTTP(t)
	m.Write("notes.md", "x")
	m.Expect(0, "ws", "backup")
	blob := m.Git(dir, "rev-parse", "main:notes.md")
	testkit.Check(t, os.Remove(dir+"/objects/"+blob[:2]+"/"+blob[2:]))
	says(t, m.Expect(0, "ws", "verify"), "sent again")
	m.Fsck(dir)

	m.Git(dir, "update-ref", "-d", "refs/heads/main")
	m.Expect(0, "ws", "backup")
	m.Git(dir, "cat-file", "-e", "main:notes.md")
}
