package enrol

import (
	"bytes"
	"path/filepath"
	"strings"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/templates"
	"openclaw-ws/openclaw/workspace/machine"
	"openclaw-ws/openclaw/workspace/report"
)

// installHook makes plain `git commit` scan too. A hook that is there already still runs, first.
func installHook(m *machine.Machine, repo *gitops.Repo, git gitops.Config, notes *report.Notes) error {
	binary, err := m.Binary()
	if err != nil {
		return err
	}
	path := repo.Path("hooks/pre-commit")
	hook := []byte(strings.Replace(templates.Read("pre-commit"), "@BINARY@", text.ShellQuote(filepath.ToSlash(binary)), 1))
	old, err := disk.ReadOptional(path)
	if err != nil || bytes.Equal(old, hook) {
		return err
	}
	if git.Get("core.hookspath") != "" {
		notes.Notice("core.hooksPath is set, so plain `git commit` does not run our scan; backups still scan every commit before it is pushed",
			"call "+path+" from your own pre-commit hook")
	}
	if disk.Exists(path) && !bytes.Contains(old, []byte("# openclaw ws:")) {
		kept := path + ".before-openclaw"
		if disk.Exists(kept) {
			err = disk.Rename(kept, disk.Unused(kept, ""))
		}
		if err != nil {
			return err
		}
		if err := disk.Rename(path, kept); err != nil {
			return err
		}
	}
	return disk.WriteFrom(path, 0o755, disk.Bytes(hook))
}
