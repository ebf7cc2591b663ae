package enrol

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
	"openclaw-ws/openclaw/workspace/replica"
	"openclaw-ws/openclaw/workspace/store"
)

// listing is what the configuration has to be told of a workspace that has come.
type listing int

const (
	alreadyListed listing = iota
	asDefaultAgent
	asFurtherAgent
)

// destination is where a workspace goes.
type destination struct {
	workspace workspace.Workspace
	listing   listing
}

// rerooted returns an old path under this home, or "". A remote does not get to choose just any folder.
func rerooted(c *config.Config, old string) string {
	rest, underHome := strings.CutPrefix(old, "~/")
	if !underHome || !filepath.IsLocal(rest) || gitops.CheckPath(rest, gitops.Folder) != nil {
		return ""
	}
	path := host.Expand(c.Home, old)
	switch first, inner, _ := strings.Cut(rest, "/"); {
	case strings.HasPrefix(first, ".openclaw") && strings.Contains("/"+inner, "/workspace"):
		return filepath.Join(c.StateDir, inner)
	case rest[0] != '.' && (workspace.Workspace{Path: path}).IsEmpty():
		return path
	}
	return ""
}

func (in *incomingWorkspace) destination() (destination, error) {
	c := in.machine.Config
	if in.options.Dir != "" {
		return destination{workspace: c.At(in.options.Dir)}, nil
	}
	primary := c.Workspaces()[0]
	id, isFurther := strings.CutPrefix(in.branch, replica.AgentPrefix)
	if !isFurther {
		id = in.record.Agent
		// If this machine's default agent has a backup of its own, the remote's default agent is a further one here.
		isFurther = id != "" && !c.IsBlank() && slices.Contains(in.branches, replica.AgentPrefix+primary.Agent)
	}
	wanted := in.options.Only
	isWanted := wanted == "" || wanted == id || (wanted == primary.Agent && !isFurther)
	if !isWanted {
		return destination{workspace: primary}, fault.Errorf("the remote has no backup of agent %s", wanted).Fix("leave out --agent to bring every agent")
	}
	place, ok := asDefault(c, id, rerooted(c, in.record.Folder))
	if isFurther {
		place, ok = asFurther(c, id, rerooted(c, in.record.Folder))
	}
	if !ok {
		return destination{workspace: primary}, fault.Errorf("the branch %s cannot become an agent here", in.branch).
			Fix("bring it by itself with `openclaw ws migrate URL --branch %s --workspace DIR`", text.ShellQuote(in.branch))
	}
	return place, nil
}

func asDefault(c *config.Config, id, path string) (destination, bool) {
	primary := c.Workspaces()[0]
	isUsual := id == primary.Agent && (path == "" || path == primary.Path)
	if !c.IsBlank() || id == "" || isUsual {
		if known, err := c.Agent(id); err == nil && !known.Unlisted {
			return destination{workspace: known}, true
		}
		return destination{workspace: primary}, true
	}
	primary.Agent, primary.Path = id, cmp.Or(path, primary.Path)
	return destination{primary, asDefaultAgent}, id == config.NormalizeID(id)
}

func asFurther(c *config.Config, id, path string) (destination, bool) {
	if known, err := c.Agent(id); err == nil && !known.Unlisted {
		return destination{workspace: known}, !known.Default || !store.IsInitialised(known)
	}
	// It must not land on, or around, a workspace that is here already.
	isTaken := slices.ContainsFunc(c.Workspaces(), func(other workspace.Workspace) bool {
		_, covers := host.Within(path, other.Path)
		return covers && other.Agent != id
	})
	if path == "" || isTaken {
		path = filepath.Join(c.StateDir, "workspace-"+id)
	}
	w := c.Workspaces()[0]
	w.Agent, w.Path = id, path
	w.Default, w.Sole = false, false
	return destination{w, asFurtherAgent}, id == config.NormalizeID(id)
}

// register makes the configuration say where the workspace is, for its agent and for the others that shared it.
func (d destination) register(c *config.Config, sharedWith []string) error {
	w := d.workspace
	var further []string
	switch d.listing {
	case asDefaultAgent:
		if err := c.NameDefault(w.Agent, w.Path); err != nil {
			return err
		}
	case asFurtherAgent:
		further = append(further, w.Agent)
	}
	for _, id := range sharedWith {
		if _, unknown := c.Agent(id); unknown != nil && !w.Unlisted && id == config.NormalizeID(id) {
			further = append(further, id)
		}
	}
	for _, id := range further {
		if _, err := c.Set("agents."+id+".workspace", host.Abbreviate(c.Home, w.Path)); err != nil {
			return err
		}
	}
	return c.NoteInitialised(w)
}
