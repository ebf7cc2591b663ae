// Package testkit drives the real binary in scratch homes, beside real git and real loopback servers.
// The end-to-end tests and the benchmark share it.
package testkit

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"openclaw-ws/openclaw/internal/secreteval"
)

// T is the part of a test that the kit needs.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Skipf(format string, args ...any)
	Cleanup(func())
	TempDir() string
}

// Build compiles the program into dir, as a release does, and returns its path.
func Build(dir string) (string, error) {
	binary := filepath.Join(dir, "openclaw")
	build := exec.Command("go", "build", "-o", binary, "openclaw-ws/openclaw")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, out)
	}
	return binary, nil
}

// Need returns the path of a program. Without it a test is skipped, except in CI.
func Need(t T, program string) string {
	t.Helper()
	for _, name := range []string{program, "/usr/sbin/" + program} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Unavailable(t, program+" is not installed")
	return ""
}

// Unavailable skips a test that cannot run here, or fails it in CI.
func Unavailable(t T, why string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s, and CI must run every test", why)
	}
	t.Skipf("%s", why)
}

// Environment is that of a machine with nothing on it but the binary and the system's tools.
func Environment(binary, home string) []string {
	path := []string{filepath.Dir(binary)}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if _, err := os.Stat(filepath.Join(dir, "openclaw")); err != nil { // the developer's own OpenClaw stays out
			path = append(path, dir)
		}
	}
	return []string{
		"HOME=" + home, "PATH=" + strings.Join(append(path, "/usr/bin", "/bin"), ":"), "TZ=UTC", "LC_ALL=C.UTF-8",
		"DBUS_SESSION_BUS_ADDRESS=unix:path=" + home + "/no-bus", "XDG_RUNTIME_DIR=" + home + "/no-session",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0",
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@localhost", "GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@localhost",
	}
}

// Machine is a scratch home.
type Machine struct {
	T                       T
	Binary, Home, Workspace string
	Env                     []string
	Stdin                   string // for the next command
}

// NewMachine returns an empty machine.
func NewMachine(t T, binary string) *Machine {
	home := t.TempDir()
	return &Machine{T: t, Binary: binary, Home: home, Workspace: filepath.Join(home, ".openclaw", "workspace"), Env: Environment(binary, home)}
}

// Setenv adds KEY=value pairs.
func (m *Machine) Setenv(pairs ...string) { m.Env = append(m.Env, pairs...) }

// Command prepares a program to run on the machine.
func (m *Machine) Command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Env, command.Dir = m.Env, m.Home
	if m.Stdin != "" {
		command.Stdin, m.Stdin = strings.NewReader(m.Stdin), ""
	}
	return command
}

// Output is how a program ended.
type Output struct {
	Code           int
	Stdout, Stderr string
}

func (o Output) String() string { return o.Stdout + o.Stderr }

// Exec runs a command to its end.
func (m *Machine) Exec(command *exec.Cmd) Output {
	m.T.Helper()
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); err != nil && command.ProcessState == nil {
		m.T.Fatalf("%v: %v", command.Args, err)
	}
	return Output{Code: command.ProcessState.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String()}
}

// Run runs the binary.
func (m *Machine) Run(args ...string) Output {
	m.T.Helper()
	return m.Exec(m.Command(m.Binary, args...))
}

// Expect runs the binary, and requires an exit code.
func (m *Machine) Expect(code int, args ...string) Output {
	m.T.Helper()
	out := m.Run(args...)
	if out.Code != code {
		m.T.Fatalf("openclaw %s: exit %d, want %d\n%s", strings.Join(args, " "), out.Code, code, out)
	}
	return out
}

// Must runs any program, which has to succeed, and returns its trimmed stdout.
func (m *Machine) Must(program string, args ...string) string {
	m.T.Helper()
	out := m.Exec(m.Command(program, args...))
	if out.Code != 0 {
		m.T.Fatalf("%s %s: exit %d\n%s", program, strings.Join(args, " "), out.Code, out)
	}
	return strings.TrimSpace(out.Stdout)
}

// Git runs git in a repository.
func (m *Machine) Git(dir string, args ...string) string {
	m.T.Helper()
	return m.Must("git", append([]string{"-C", dir}, args...)...)
}

// Fsck requires that git finds nothing wrong with the repositories.
func (m *Machine) Fsck(dirs ...string) {
	m.T.Helper()
	for _, dir := range dirs {
		m.Git(dir, "fsck", "--strict", "--full", "--no-dangling")
	}
}

// Check fails on an error.
func Check(t T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatalf("%v", err)
	}
}

// WriteFile writes a file and its folders.
func WriteFile(t T, path, content string) {
	t.Helper()
	Check(t, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))
}

// Write writes a file in the workspace.
func (m *Machine) Write(name, content string) {
	m.T.Helper()
	WriteFile(m.T, filepath.Join(m.Workspace, name), content)
}

// Read returns a file in the workspace, or "".
func (m *Machine) Read(name string) string {
	data, _ := os.ReadFile(filepath.Join(m.Workspace, name))
	return string(data)
}

// Tree returns every file below dir with its kind and content, leaving out .git and our temporary files.
func Tree(dir string) (map[string]string, error) {
	files := map[string]string{}
	return files, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		ours := entry.Name() == ".git" || strings.HasPrefix(entry.Name(), ".openclaw-tmp-")
		if ours && entry.IsDir() {
			return filepath.SkipDir
		} else if ours || entry.IsDir() {
			return nil
		}
		name := path[len(dir)+1:]
		if link, err := os.Readlink(path); err == nil {
			files[name] = "link " + link
			return nil
		}
		info, statErr := entry.Info()
		data, err := os.ReadFile(path)
		if err := errors.Join(statErr, err); err != nil {
			return err
		}
		files[name] = fmt.Sprintf("%o %s", info.Mode()&0o100, data)
		return nil
	})
}

// Differences lists the paths at which two folders differ.
func Differences(a, b string) ([]string, error) {
	left, leftErr := Tree(a)
	right, rightErr := Tree(b)
	var names []string
	for name, content := range left {
		if right[name] != content {
			names = append(names, name)
		}
		delete(right, name)
	}
	for name := range right {
		names = append(names, name)
	}
	return names, errors.Join(leftErr, rightErr)
}

// Fake fills in a template such as "ghp_{{alnum:36}}", the same way for the same seed.
func Fake(template string, seed uint64) string {
	return secreteval.Expand(template, rand.New(rand.NewPCG(seed, 7)))
}

// Key returns a fake provider key.
func Key(seed uint64) string { return Fake("sk-ant-api03-{{alnum:93}}AA", seed) }
