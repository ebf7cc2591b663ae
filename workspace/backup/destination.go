package backup

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/host"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/config"
)

// rerooted returns the old path under this home. A remote does not get to choose just any folder.
func (a *arrival) rerooted() string {
	rest, underHome := strings.CutPrefix(trailer(a.record, folderTrailer), "~/")
	if !underHome || !filepath.IsLocal(rest) || gitops.CheckPath(rest, gitops.Folder) != nil {
		return ""
	}
	path := host.Expand(a.Config.Home, "~/"+rest)
	if first, inner, _ := strings.Cut(rest, "/"); strings.HasPrefix(first, ".openclaw") && strings.Contains("/"+inner, "/workspace") {
		return filepath.Join(a.Config.StateDir, inner)
	} else if rest[0] != '.' && (workspace.Workspace{Path: path}).IsEmpty() {
		return path
	}
	return ""
}

// destination returns where the workspace goes, and the edit that makes the configuration say so.
func (a *arrival) destination() (w workspace.Workspace, enrol func() error, err error) {
	c, nothing := a.Config, func() error { return nil }
	id, isAgent := strings.CutPrefix(a.branch, agentPrefix)
	if !isAgent {
		id = trailer(a.record, agentTrailer)
	}
	w, path := c.Workspaces()[0], a.rerooted()
	known, unknown := c.Agent(id)
	if !isAgent && id != "" && !c.IsBlank() && slices.Contains(a.branches, agentPrefix+w.Agent) {
		isAgent = true // this machine's default agent has a backup of its own
	}
	switch wanted := a.Only; {
	case a.Dir != "":
		return c.At(a.Dir), nothing, nil
	case wanted != "" && wanted != id && (wanted != w.Agent || isAgent):
		return w, nil, fault.Errorf("the remote has no backup of agent %s", wanted).Fix("leave out --agent to bring every agent")
	case isAgent && unknown == nil && !known.Unlisted && (!known.Default || !IsInitialised(known)):
		return known, nothing, nil
	case !isAgent && (!c.IsBlank() || id == "" || id == w.Agent && (path == "" || path == w.Path)):
		if unknown == nil && !known.Unlisted {
			w = known
		}
		return w, nothing, nil
	case id != config.NormalizeID(id) || isAgent && known.Default:
		return w, nil, fault.Errorf("the branch %s cannot become an agent here", a.branch).
			Fix("bring it by itself with `openclaw ws migrate URL --branch %s --workspace DIR`", text.ShellQuote(a.branch))
	case !isAgent:
		w.Agent, w.Path = id, cmp.Or(path, w.Path)
		return w, func() error { return c.NameDefault(id, w.Path) }, nil
	}
	// It must not land on, or around, a workspace that is here already.
	if path == "" || slices.ContainsFunc(c.Workspaces(), func(other workspace.Workspace) bool {
		_, covers := host.Within(path, other.Path)
		return covers && other.Agent != id
	}) {
		path = filepath.Join(c.StateDir, "workspace-"+id)
	}
	w.Agent, w.Path, w.Default = id, path, false
	return w, func() error {
		_, err := c.Set("agents."+id+".workspace", host.Abbreviate(c.Home, path))
		return err
	}, nil
}

// enrolTwins registers the other agents that shared this workspace.
func (a *arrival) enrolTwins(w workspace.Workspace) error {
	for _, id := range trailers(a.record, twinTrailer) {
		if _, unknown := a.Config.Agent(id); unknown != nil && !w.Unlisted && id == config.NormalizeID(id) {
			if _, err := a.Config.Set("agents."+id+".workspace", host.Abbreviate(a.Config.Home, w.Path)); err != nil {
				return err
			}
		}
	}
	return nil
}
