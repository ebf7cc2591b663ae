// Package sandbox manages session sandboxes, and opens files under an agent's access policy.
// It governs this program's file commands; it does not isolate processes.
package sandbox

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/workspace"
)

// Sandbox is one session's folder.
type Sandbox struct {
	Session  string    `json:"session"`
	Path     string    `json:"path"`
	Modified time.Time `json:"modified"`
}

// CheckSession fails unless id is safe as one folder name.
func CheckSession(id string) error {
	if !regexp.MustCompile(`^[\pL\pN][\pL\pN_.:@-]{0,127}$`).MatchString(id) || !filepath.IsLocal(id) {
		return fault.Errorf("%q is not a usable session id", id).Fix("use letters, digits, - and _")
	}
	return nil
}

func folder(w workspace.Workspace, session string) (string, error) {
	dir := filepath.Join(w.SandboxRoot, session)
	if stat, err := disk.Lstat(dir); err == nil && !stat.Mode.IsDir() {
		return "", fault.Errorf("%s is not a folder", dir).Fix("remove it, or use another session id")
	}
	return dir, CheckSession(session)
}

// Create makes a session's sandbox with copies of the bootstrap files and skills. An existing one is left as it is.
func Create(ctx context.Context, w workspace.Workspace, session string) (string, error) {
	dir, err := folder(w, session)
	if err != nil || disk.Exists(dir) {
		return dir, err
	}
	if err := os.MkdirAll(w.SandboxRoot, 0o700); err != nil {
		return "", err
	}
	temp, err := os.MkdirTemp(w.SandboxRoot, disk.TempPrefix)
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(temp)
	// Long-term memory is private to the main session.
	names := slices.DeleteFunc(slices.Clone(workspace.BootstrapFiles), func(name string) bool { return name == workspace.MemoryFile })
	if stat, err := disk.Lstat(w.File(workspace.SkillsDir)); err == nil && stat.Mode.IsDir() {
		listing, err := workspace.Workspace{Path: w.File(workspace.SkillsDir)}.Walk(ctx, workspace.WalkOptions{})
		if err != nil {
			return "", err
		}
		for _, file := range listing.Files {
			names = append(names, workspace.SkillsDir+"/"+file.Path)
		}
	}
	for _, name := range names {
		if stat, err := disk.Lstat(w.File(name)); err == nil && stat.Mode.IsRegular() { // a link could lead out
			if err := disk.Copy(w.File(name), filepath.Join(temp, name)); err != nil {
				return "", err
			}
		}
	}
	if err := os.Rename(temp, dir); err != nil && !disk.Exists(dir) {
		return "", err
	}
	return dir, nil
}

// List returns the sandboxes.
func List(w workspace.Workspace) ([]Sandbox, error) {
	entries, err := os.ReadDir(w.SandboxRoot)
	if disk.Absent(err) {
		err = nil
	}
	sandboxes := []Sandbox{}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			sandboxes = append(sandboxes, Sandbox{entry.Name(), filepath.Join(w.SandboxRoot, entry.Name()), info.ModTime()})
		}
	}
	return sandboxes, err
}

// Remove deletes a session's sandbox.
func Remove(w workspace.Workspace, session string) error {
	dir, err := folder(w, session)
	if err != nil {
		return err
	} else if !disk.Exists(dir) {
		return fault.Errorf("there is no sandbox for %q", session).Fix("`openclaw ws sandbox list` shows the sessions")
	}
	return os.RemoveAll(dir)
}
