// Package workspace knows what an agent's folder is: its files, what a backup leaves out, and what the agent is given.
package workspace

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/host"
	"openclaw-ws/openclaw/internal/text"
)

// Access is what a sandboxed agent may do with its workspace.
type Access string

// The levels of access.
const (
	ReadWrite Access = "rw"
	ReadOnly  Access = "ro"
	NoAccess  Access = "none"
)

// Workspace is an agent's folder with its resolved settings.
type Workspace struct {
	Agent     string `json:"agent"`
	Path      string `json:"path"`
	Default   bool   `json:"default"`
	Sandboxed bool   `json:"sandbox"`
	Access    Access `json:"access"`

	SandboxSessions bool     `json:"-"` // only sessions other than the main one are sandboxed
	SandboxRoot     string   `json:"-"`
	Unlisted        bool     `json:"-"` // no agent in the configuration has this folder
	Limits          Limits   `json:"-"`
	TimeZone        string   `json:"-"`
	Sole            bool     `json:"-"` // it is the only workspace here
	ExtraMemory     []string `json:"-"` // further files and folders that the runtime searches as memory
}

// Limits says which files the agent is given, and how much of them.
type Limits struct {
	PerFile, Total     int
	Required, Optional []string
}

// File returns the location of a workspace path.
func (w Workspace) File(name string) string { return filepath.Join(w.Path, filepath.FromSlash(name)) }

// Command spells an `openclaw ws` command for this workspace, for use in a remedy.
func (w Workspace) Command(verb string, args ...string) string {
	words := []string{"openclaw ws", verb}
	for _, arg := range args {
		words = append(words, text.ShellQuote(arg))
	}
	switch {
	case w.Unlisted:
		words = append(words, "--workspace", text.ShellQuote(w.Path))
	case !w.Sole: // without it, the command would go by the folder that it is run in
		words = append(words, "--agent", w.Agent)
	}
	return "`" + strings.Join(words, " ") + "`"
}

// Now returns the time in the user's zone.
func (w Workspace) Now() (time.Time, error) {
	if w.TimeZone == "" {
		return time.Now(), nil
	}
	zone, err := time.LoadLocation(w.TimeZone)
	if err != nil {
		return time.Time{}, fault.Errorf("the time zone %q is unknown", w.TimeZone).
			Fix("use a name such as Asia/Shanghai: `openclaw config set agents.defaults.userTimezone NAME`")
	}
	return time.Now().In(zone), nil
}

// CheckLocation refuses a workspace that is, or contains, a folder of credentials.
func (w Workspace) CheckLocation(private ...string) error {
	root := host.RealPath(w.Path)
	for _, dir := range slices.Compact(private) {
		if _, inside := host.Within(root, host.RealPath(dir)); inside {
			return fault.Errorf("%s cannot be a workspace: it takes in %s, where credentials are kept", w.Path, dir).
				Fix("give the agent a folder of its own, such as ~/.openclaw/workspace")
		}
	}
	return nil
}
