package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/host"
	"openclaw-ws/openclaw/workspace"
)

// Target is a path that an agent may use, inside the root that confines it.
type Target struct {
	root     *os.Root
	name     string
	agent    string
	readOnly bool
}

// Resolve applies the agent's policy to a path. Close the result.
func Resolve(ctx context.Context, w workspace.Workspace, session, name string) (_ *Target, err error) {
	target, dir := &Target{agent: w.Agent}, w.Path
	isSideSession := session != "" && session != "main"
	isConfined := w.Sandboxed || (w.SandboxSessions && isSideSession)
	switch {
	case !isConfined:
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		name = host.RealPath(name)
		dir = filepath.VolumeName(name) + string(filepath.Separator)
	case w.Access == workspace.ReadOnly:
		target.readOnly = true
	case w.Access == workspace.NoAccess:
		if dir, err = Create(ctx, w, cmp.Or(session, w.Agent)); err != nil {
			return nil, err
		}
	}
	if relative, inside := host.Within(dir, name); inside && filepath.IsAbs(name) {
		name = relative
	}
	target.name = cmp.Or(name, ".")
	target.root, err = os.OpenRoot(dir)
	return target, err
}

// Close releases the root.
func (t *Target) Close() { _ = t.root.Close() }

func (t *Target) explain(err error) error {
	if err != nil && strings.Contains(err.Error(), "path escapes") { // os does not export this error
		return fault.Errorf("%s is outside %s, and agent %s is sandboxed", t.name, t.root.Name(), t.agent).Fix("use a path inside that folder")
	} else if disk.Absent(err) {
		return fault.Errorf("there is no %s", filepath.Join(t.root.Name(), t.name)).Fix("`openclaw ws file list` shows what there is")
	}
	return err
}

// Read copies the file to w.
func (t *Target) Read(w io.Writer) error {
	file, err := t.root.OpenFile(t.name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return t.explain(err)
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return cmp.Or(err, fault.Errorf("%s is %w", t.name, disk.ErrNotRegular).Fix("for a folder, use `openclaw ws file list`"))
	}
	return disk.From(file)(w)
}

// Write replaces the file atomically with what r gives.
func (t *Target) Write(r io.Reader) error {
	if t.readOnly {
		return fault.Errorf("agent %s has read-only access to its workspace", t.agent).Fix("allow writing with `openclaw config set agents.%s.workspaceAccess rw`", t.agent)
	}
	perm := fs.FileMode(0o644)
	if info, err := t.root.Stat(t.name); err == nil && info.IsDir() {
		return fault.Errorf("%s is a folder", t.name).Fix("name a file inside it")
	} else if err == nil {
		perm = info.Mode().Perm()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return t.explain(err)
	}
	if link, err := t.root.Readlink(t.name); err == nil { // one that stays inside: Stat has followed it
		t.name = filepath.Join(filepath.Dir(t.name), link)
	}
	if err := t.root.MkdirAll(filepath.Dir(t.name), 0o755); err != nil {
		return t.explain(err)
	}
	temp := filepath.Join(filepath.Dir(t.name), disk.TempPrefix+rand.Text())
	file, err := t.root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return t.explain(err)
	}
	disk.AdoptPath(t.root.Name(), temp)
	if err = errors.Join(disk.From(r)(file), disk.SyncClose(file)); err == nil {
		err = t.root.Rename(temp, t.name)
	}
	if err != nil {
		_ = t.root.Remove(temp)
	}
	return t.explain(err)
}

// List returns the names in the folder. A folder's name ends in a slash.
func (t *Target) List() ([]string, error) {
	if _, err := t.root.Stat(t.name); err != nil {
		return nil, t.explain(err)
	}
	entries, err := fs.ReadDir(t.root.FS(), filepath.ToSlash(filepath.Clean(t.name)))
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
		if entry.IsDir() {
			names[i] += "/"
		}
	}
	return names, err
}
