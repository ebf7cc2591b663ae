package coverage

import (
	"path/filepath"
	"slices"

	"openclaw-ws/openclaw/gitops/remote"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/machine"
	"openclaw-ws/openclaw/workspace/report"
)

// What the gaps that are not paths are called.
const (
	AgentPrefix = "agent "
	TheRemote   = "the remote"
	TheSettings = "the settings"
	TheVault    = "the vault"
)

// Agents lists the agents that no backup covers. They stand with the first workspace that one does cover.
func Agents(m *machine.Machine, w workspace.Workspace) []report.Gap {
	if w.Sole {
		return nil
	}
	if covered := m.Covered(); len(covered) == 0 || covered[0].Path != w.Path {
		return nil
	}
	var gaps []report.Gap
	for _, other := range m.Uncovered() {
		gaps = append(gaps, report.Gap{
			What: AgentPrefix + other.Agent, Reason: "backups were never set up for it", Core: true,
			Remedy: "set it up with " + other.Command("init") + "; if you mean to leave it out, say so with " + other.Command("exclude", "."),
		})
	}
	return gaps
}

// Surroundings lists what is not covered that lies outside the workspace, or depends on this machine.
func Surroundings(m *machine.Machine, w workspace.Workspace, address remote.Address, locked int) []report.Gap {
	var gaps []report.Gap
	if address.Kind == remote.Path && disk.SameDevice(w.Path, address.Path) {
		gaps = append(gaps, report.Gap{
			What: TheRemote, Reason: "it is on the same disk as the workspace, and would be lost with it",
			Remedy: "add one elsewhere with " + w.Command("init --remote URL"),
		})
	}
	gaps = append(gaps, Locked(w, locked)...)
	settings := []string{m.Config.Path}
	for _, name := range []string{".env", "credentials", "cron", "state"} {
		settings = append(settings, filepath.Join(m.Config.StateDir, name))
	}
	if slices.ContainsFunc(settings, disk.Exists) {
		gaps = append(gaps, report.Gap{
			What: TheSettings, Reason: "the config, credentials and scheduled (cron) jobs lie outside the workspace",
			Remedy: "the runtime's own `openclaw backup create` makes an archive of them",
		})
	}
	return gaps
}

// Locked lists the vault, if some of its files have not been opened here.
func Locked(w workspace.Workspace, files int) []report.Gap {
	if files == 0 {
		return nil
	}
	return []report.Gap{{
		What: TheVault, Reason: text.Count(files, "file") + " still locked, and so missing or out of date here",
		Remedy: "run " + w.Command("vault unlock") + " with the recovery key",
	}}
}
