//go:build unix

// Package e2e tests the built binary from the outside.
package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	_ "openclaw-ws/openclaw/cmd" // so that no cached result outlives a change to the program
	"openclaw-ws/openclaw/internal/testkit"
)

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "openclaw-e2e")
	if err == nil {
		binary, err = testkit.Build(dir)
	}
	if err := errors.Join(err, os.Chmod(dir, 0o755)); err != nil { // some tests run it as nobody
		fmt.Println(err)
		os.Exit(1)
	}
	defer os.RemoveAll(dir)
	m.Run()
}

func machine(t *testing.T) *testkit.Machine { return testkit.NewMachine(t, binary) }

// TestScripts runs testdata/script. Each starts on machine a, with $WS its workspace, $R a path
// for a remote and $KEY a fake provider key.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, "a")
			env.Vars = append(env.Vars, testkit.Environment(binary, home)...)
			env.Vars = append(env.Vars, "WS="+home+"/.openclaw/workspace", "R="+env.WorkDir+"/remote.git", "BIN="+binary,
				"KEY="+testkit.Key(1), "KEY2="+testkit.Fake("ghp_{{alnum:36}}", 2))
			fixtures, err := filepath.Abs("testdata/frozen")
			env.Setenv("FROZEN", fixtures)
			return errors.Join(err, os.MkdirAll(home, 0o755))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "machine": switchMachine, "put": put(os.O_TRUNC), "add": put(os.O_APPEND), "lines": lines,
			"capture": capture, "json": jsonField, "sound": sound, "stored": stored, "same": same, "need": need, "unreverse": unreverse,
		},
	})
}

// exits CODE ARGS... runs the binary.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err := ts.Exec(binary, args[1:]...); err != nil {
		exit, ok := errors.AsType[*exec.ExitError](err)
		if !ok {
			ts.Fatalf("%v", err)
		}
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit %d, want %s", code, args[0])
	}
	for _, key := range []string{"KEY", "KEY2"} {
		if strings.Contains(ts.ReadFile("stdout")+ts.ReadFile("stderr"), ts.Getenv(key)) {
			ts.Fatalf("the output shows $%s", key)
		}
	}
}

// machine NAME switches to another home.
func switchMachine(ts *testscript.TestScript, _ bool, args []string) {
	home := filepath.Join(ts.Getenv("WORK"), args[0])
	ts.Check(os.MkdirAll(home, 0o755))
	ts.Setenv("HOME", home)
	ts.Setenv("WS", home+"/.openclaw/workspace")
}

// put FILE LINE... writes lines to a file, relative to $WS; add appends them.
func put(mode int) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, _ bool, args []string) {
		path := args[0]
		if !filepath.IsAbs(path) {
			path = filepath.Join(ts.Getenv("WS"), path)
		}
		ts.Check(os.MkdirAll(filepath.Dir(path), 0o755))
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o644)
		ts.Check(err)
		for _, line := range args[1:] {
			fmt.Fprintln(file, line)
		}
		ts.Check(file.Close())
	}
}

// lines FILE... fills files with 30 lines of their own.
func lines(ts *testscript.TestScript, _ bool, args []string) {
	for _, name := range args {
		content := []string{name}
		for i := range 30 {
			content = append(content, fmt.Sprintf("- fact %d of %s", i, name))
		}
		put(os.O_TRUNC)(ts, false, content)
	}
}

// capture VAR PATTERN sets a variable to the pattern's group in the last output.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile("stdout") + ts.ReadFile("stderr"))
	if match == nil {
		ts.Fatalf("no match for %s", args[1])
	}
	ts.Setenv(args[0], match[len(match)-1])
}

// json PATH VALUE requires that stdout is one JSON document with that value, as in workspaces.0.pushed true.
func jsonField(ts *testscript.TestScript, _ bool, args []string) {
	value := json.RawMessage(ts.ReadFile("stdout"))
	for key := range strings.SplitSeq(args[0], ".") {
		var list []json.RawMessage
		var object map[string]json.RawMessage
		if i, err := strconv.Atoi(key); err == nil && json.Unmarshal(value, &list) == nil && i < len(list) {
			value = list[i]
		} else if key == "length" && json.Unmarshal(value, &list) == nil {
			value = []byte(strconv.Itoa(len(list)))
		} else if json.Unmarshal(value, &object) == nil && object[key] != nil {
			value = object[key]
		} else {
			ts.Fatalf("there is no %s in %s", key, value)
		}
	}
	if got := strings.Trim(string(value), `"`); got != args[1] {
		ts.Fatalf("%s is %s, want %s", args[0], got, args[1])
	}
}

func git(ts *testscript.TestScript, args ...string) []byte {
	command := exec.Command("git", args...)
	command.Env = testkit.Environment(binary, ts.Getenv("HOME"))
	out, err := command.CombinedOutput()
	if err != nil {
		ts.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return out
}

// sound DIR... requires that git finds no fault in the repositories, and nothing to commit in their files.
func sound(ts *testscript.TestScript, _ bool, args []string) {
	for _, dir := range args {
		git(ts, "-C", dir, "fsck", "--strict", "--full")
		if strings.HasSuffix(dir, ".git") {
			continue
		}
		if status := git(ts, "-C", dir, "status", "--porcelain"); len(status) > 0 {
			ts.Fatalf("git status is not clean:\n%s", status)
		}
	}
}

// stored TEXT DIR... requires that some git object in each repository, reachable or not, holds the text; or with ! that none does.
func stored(ts *testscript.TestScript, negated bool, args []string) {
	for _, dir := range args[1:] {
		if bytes.Contains(git(ts, "-C", dir, "cat-file", "--batch-all-objects", "--batch"), []byte(args[0])) == negated {
			ts.Fatalf("stored in %s: %t", dir, negated)
		}
	}
}

// same DIR DIR compares content, links and exec bits.
func same(ts *testscript.TestScript, _ bool, args []string) {
	differences, err := testkit.Differences(ts.MkAbs(args[0]), ts.MkAbs(args[1]))
	if ts.Check(err); len(differences) > 0 {
		ts.Fatalf("they differ in %q", differences)
	}
}

// need PROGRAM fails in CI without the program. Follow it with [!exec:PROGRAM] skip.
func need(ts *testscript.TestScript, _ bool, args []string) {
	if _, err := exec.LookPath(args[0]); err != nil && os.Getenv("CI") != "" {
		ts.Fatalf("%s is not installed, and CI must run every test", args[0])
	}
}

// unreverse VAR FILE sets a variable to a key that is kept backwards, so that the repository scans clean.
func unreverse(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv(args[0], testkit.Fake("{{rev:"+strings.TrimSpace(ts.ReadFile(args[1]))+"}}", 0))
}
