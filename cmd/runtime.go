package cmd

import (
	"crypto/sha256"
	"debug/buildinfo"
	"encoding/hex"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/host"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/config"
)

// forwardedVariable lists where this command line has been sent already, so that a wrapper which leads back here cannot loop.
const forwardedVariable = "OPENCLAW_WS_FORWARDED"

// isOurs reports whether a command line stays with us when the OpenClaw runtime, which has our name, is installed too.
func isOurs(args []string) bool {
	var words []string
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--profile":
			i++
		case arg == cobra.ShellCompRequestCmd || arg == cobra.ShellCompNoDescRequestCmd:
			return true
		case len(words) == 0 && (arg == "--workspace" || arg == "--agent"):
			i++
		case !strings.HasPrefix(arg, "-"):
			words = append(words, arg)
		}
	}
	switch first(words) {
	case "ws":
		return true
	case "config":
		return len(words) >= 3 && slices.Contains([]string{"get", "set", "unset"}, words[1]) && config.IsOurs(words[2])
	case "setup":
		i := slices.Index(args, "--workspace")
		regenerates := i >= 0 && (i+1 == len(args) || strings.HasPrefix(args[i+1], "-"))
		return slices.Contains(args, "--check") || slices.Contains(args, "--safe") || regenerates
	}
	return false
}

// otherOpenClaw is the OpenClaw runtime, if it is installed: a program with our name.
type otherOpenClaw struct{ host host.Host }

func (o otherOpenClaw) forwarded(args []string) []string {
	sum := sha256.Sum256([]byte(strings.Join(args, "\x00")))
	list := filepath.SplitList(o.host.Getenv(forwardedVariable))
	if mark := hex.EncodeToString(sum[:8]); first(list) != mark {
		return []string{mark}
	}
	return list
}

// findRuntime returns another program called openclaw on PATH, or "".
func (o otherOpenClaw) findRuntime(args []string) string {
	self, _ := os.Executable() // the build information below also knows us
	for _, dir := range filepath.SplitList(o.host.Getenv("PATH")) {
		path, err := exec.LookPath(filepath.Join(dir, "openclaw"))
		if err != nil || !filepath.IsAbs(dir) || sameFile(path, self) || slices.Contains(o.forwarded(args), path) {
			continue
		}
		theirs, err := buildinfo.ReadFile(path)
		if ours, ok := debug.ReadBuildInfo(); err != nil || !ok || theirs.Main.Path != ours.Main.Path {
			return path
		}
	}
	return ""
}

func (o otherOpenClaw) besideRuntime() bool { return o.findRuntime(nil) != "" }

// spareOnboarding refuses to write a first note or skill, on seeing which the runtime would skip its onboarding.
func (o otherOpenClaw) spareOnboarding(w workspace.Workspace) error {
	if w.IsOnboarding() && o.besideRuntime() {
		return fault.Errorf("the agent's onboarding is not finished, and this would cancel it").Fix("talk to the agent first, or run `openclaw setup` if it has no files yet")
	}
	return nil
}

func (o otherOpenClaw) forward(runtime string, args []string) error {
	visited := strings.Join(append(o.forwarded(args), runtime), string(filepath.ListSeparator))
	return become(runtime, args, setenv(o.host.Env, forwardedVariable+"="+visited))
}

// setenv returns env with the pairs in place of any older values.
func setenv(env []string, pairs ...string) []string {
	return (&exec.Cmd{Env: slices.Concat(env, pairs)}).Environ()
}
