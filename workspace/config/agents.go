package config

import (
	"cmp"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/host"
	"openclaw-ws/openclaw/internal/json5"
	"openclaw-ws/openclaw/workspace"
)

// DefaultAgent is the agent that exists when the file lists none.
const DefaultAgent = "main"

// entry is an agent as the file lists it.
type entry struct {
	id       string
	key      []string // where it is, or would go
	value    *json5.Value
	inherits bool // with no folder of its own, it gets the default one
	primary  bool
}

var runtimeAgentKeys = []string{"defaults", "entries", "list", "ownership"}

// NormalizeID spells an agent's id as the runtime does.
func NormalizeID(id string) string {
	const allowed = "abcdefghijklmnopqrstuvwxyz0123456789_-"
	parts := strings.FieldsFunc(strings.ToLower(id), func(r rune) bool { return !strings.ContainsRune(allowed, r) })
	id = strings.Trim(strings.Join(parts, "-"), "-")
	return cmp.Or(id[:min(len(id), 64)], DefaultAgent)
}

// hasSpecShape reports whether the file uses the specification's keys.
func (c *Config) hasSpecShape() bool {
	return len(c.main.Get("workspace").Members()) > 0 || c.main.Get("agents", "defaults", "sandbox").Is(json5.Bool) ||
		slices.ContainsFunc(c.main.Get("agents").Members(), isSpecAgent)
}

func isSpecAgent(v *json5.Value) bool {
	return v.Is(json5.Object) && !slices.Contains(runtimeAgentKeys, v.Key)
}

// roster lists the agents, with the default one first.
func (c *Config) roster() []entry {
	agents := c.main.Get("agents")
	var entries []entry
	for _, v := range agents.Get("entries").Members() {
		entries = append(entries, entry{id: NormalizeID(v.Key), key: []string{"agents", "entries", v.Key}, value: v})
	}
	for i, v := range agents.Get("list").Members() {
		entries = append(entries, entry{id: NormalizeID(v.Get("id").String()), key: []string{"agents", "list", strconv.Itoa(i)}, value: v})
	}
	listed := len(entries)
	for _, v := range agents.Members() {
		if isSpecAgent(v) {
			entries = append(entries, entry{id: NormalizeID(v.Key), key: []string{"agents", v.Key}, value: v, inherits: true})
		}
	}
	find := func(match func(entry) bool) int { return slices.IndexFunc(entries, match) }
	explicit := agents.Get("ownership").String() == "explicit"
	first := find(func(e entry) bool {
		if explicit {
			return e.id == agents.Get("defaults", "systemAgent", "agentId").String()
		}
		return e.value.Get("default").String() == "true"
	})
	if first < 0 {
		first = find(func(e entry) bool { return e.id == DefaultAgent })
	}
	if first < 0 && listed == 0 {
		first = find(func(e entry) bool {
			return e.value.Get("workspace") != nil && c.folderOf(e) == c.folderOf(entry{inherits: true})
		})
	}
	if first < 0 && listed == 0 {
		first, entries = len(entries), append(entries, c.newEntry(DefaultAgent))
	}
	primary := entries[max(first, 0)]
	primary.primary, primary.inherits = true, !explicit || len(entries) == 1
	return append([]entry{primary}, slices.Delete(entries, max(first, 0), max(first, 0)+1)...)
}

// newEntry says where an agent that is not in the file would go.
func (c *Config) newEntry(id string) entry {
	if list := c.main.Get("agents", "list"); list.Is(json5.Array) {
		return entry{id: id, key: []string{"agents", "list", strconv.Itoa(len(list.Children))}}
	} else if c.hasSpecShape() {
		return entry{id: id, key: []string{"agents", id}, inherits: true}
	}
	return entry{id: id, key: []string{"agents", "entries", id}}
}

func (c *Config) folderOf(e entry) string {
	own := c.text(e.value.Get("workspace"))
	shared := cmp.Or(c.text(c.main.Get("workspace", "path")), c.text(c.main.Get("agents", "defaults", "workspace")))
	switch {
	case own != "":
		return c.expand(own)
	case e.inherits && shared != "":
		return c.expand(shared)
	case e.inherits:
		return c.defaultWorkspace()
	case shared != "":
		return filepath.Join(c.expand(shared), e.id)
	}
	return filepath.Join(c.StateDir, "workspace-"+e.id)
}

// namesNoFolder reports whether the file leaves an agent's folder to the environment.
func (c *Config) namesNoFolder(e entry) bool {
	return e.inherits && cmp.Or(e.value.Get("workspace"), c.main.Get("workspace", "path"), c.main.Get("agents", "defaults", "workspace")) == nil
}

func (c *Config) workspaceOf(e entry) workspace.Workspace {
	defaults := c.main.Get("agents", "defaults")
	setting := func(path ...string) *json5.Value { return cmp.Or(e.value.Get(path...), defaults.Get(path...)) }
	w := workspace.Workspace{
		Agent: e.id, Path: c.folderOf(e), Default: e.primary, TimeZone: c.text(defaults.Get("userTimezone")),
		SandboxRoot: c.expand(cmp.Or(c.text(setting("sandbox", "workspaceRoot")), filepath.Join(c.StateDir, "sandboxes"))),
		Limits: workspace.Limits{
			PerFile:  c.count(cmp.Or(e.value.Get("bootstrapMaxChars"), c.main.Get("workspace", "bootstrap", "maxChars"), defaults.Get("bootstrapMaxChars")), 20_000),
			Total:    c.count(setting("bootstrapTotalMaxChars"), 60_000),
			Required: c.fileList("required", "AGENTS.md", "SOUL.md"),
			Optional: c.fileList("optional", "USER.md", "IDENTITY.md", "MEMORY.md"),
		},
	}
	w.ExtraMemory = c.extraMemory(e, w.Path)
	mode, fallback := c.text(setting("sandbox", "mode")), workspace.NoAccess
	if flag := setting("sandbox"); flag.Is(json5.Bool) {
		mode, fallback = flag.Text, workspace.ReadWrite
	}
	own := cmp.Or(c.text(e.value.Get("workspaceAccess")), c.text(e.value.Get("sandbox", "workspaceAccess")))
	w.Access = cmp.Or(workspace.Access(cmp.Or(own, c.text(defaults.Get("workspaceAccess")), c.text(defaults.Get("sandbox", "workspaceAccess")))), fallback)
	// An agent that is itself restricted stays so, unless the sandbox is expressly off.
	isRestricted := mode == "" && own != "" && w.Access != workspace.ReadWrite
	w.Sandboxed = mode == "all" || mode == "true" || isRestricted
	w.SandboxSessions = mode == "non-main"
	if !w.Sandboxed && !w.SandboxSessions {
		w.Access = workspace.ReadWrite
	}
	return w
}

func (c *Config) count(v *json5.Value, fallback int) int {
	if n, ok := (&json5.Value{Kind: json5.Number, Text: c.text(v)}).Float(); ok && n >= 1 {
		return int(min(n, 1<<30))
	}
	return fallback
}

func (c *Config) fileList(key string, fallback ...string) []string {
	list := cmp.Or(c.main.Get("workspace", "bootstrap", key), c.settings.Get("bootstrap", key))
	if list == nil {
		return fallback
	}
	names := []string{}
	for _, item := range list.Children {
		names = append(names, c.text(item))
	}
	return names
}

// Workspaces returns every agent's workspace, the default agent's first, and then the
// folders that were initialised with --workspace and belong to no agent.
func (c *Config) Workspaces() []workspace.Workspace {
	var all []workspace.Workspace
	for _, e := range c.roster() {
		all = append(all, c.workspaceOf(e))
	}
	for _, known := range c.settings.Get("workspaces").Members() {
		path := c.expand(known.String())
		if !slices.ContainsFunc(all, func(w workspace.Workspace) bool { return w.Agent == known.Key || SameFolder(w.Path, path) }) {
			all = append(all, unlisted(all[0], known.Key, path))
		}
	}
	all[0].Sole = len(all) == 1
	return all
}

func unlisted(like workspace.Workspace, id, path string) workspace.Workspace {
	like.Agent, like.Path = id, path
	like.Default, like.Sole = false, false
	like.Unlisted = true
	return like
}

// SameFolder reports whether two paths lead to one place.
func SameFolder(a, b string) bool { return a == b || host.RealPath(a) == host.RealPath(b) }

// Agent returns an agent's workspace.
func (c *Config) Agent(id string) (workspace.Workspace, error) {
	var ids []string
	for _, w := range c.Workspaces() {
		ids = append(ids, w.Agent)
		if w.Agent == strings.ToLower(id) {
			return w, nil
		}
	}
	return workspace.Workspace{}, fault.Errorf("there is no agent %q", id).Fix("choose one of: %s", strings.Join(ids, ", "))
}

// At returns the workspace in a folder, whether or not an agent has it.
func (c *Config) At(dir string) workspace.Workspace {
	all, path := c.Workspaces(), c.expand(dir)
	if i := slices.IndexFunc(all, func(w workspace.Workspace) bool { return SameFolder(w.Path, path) }); i >= 0 {
		return all[i]
	}
	id := NormalizeID(filepath.Base(path))
	for n := 2; slices.ContainsFunc(all, func(w workspace.Workspace) bool { return w.Agent == id }); n++ {
		id = NormalizeID(filepath.Base(path)) + "-" + strconv.Itoa(n)
	}
	return unlisted(all[0], id, path)
}

// Holding returns the innermost workspace that a folder lies in, or else the default agent's.
func (c *Config) Holding(dir string) workspace.Workspace {
	all := c.Workspaces()
	if len(all) == 1 {
		return all[0]
	}
	holder, nearest := all[0], math.MaxInt
	for _, w := range all {
		if rest, inside := host.Within(host.RealPath(w.Path), host.RealPath(dir)); inside && len(rest) < nearest {
			holder, nearest = w, len(rest)
		}
	}
	return holder
}

// IsLeftOut reports whether the user chose not to back an agent up.
func (c *Config) IsLeftOut(w workspace.Workspace) bool {
	return c.settings.Get("leftOut", w.Agent).String() == "true"
}

// LeaveOut records that choice.
func (c *Config) LeaveOut(w workspace.Workspace) error {
	return c.put(&c.settings, []string{"leftOut", w.Agent}, "true")
}

// extraMemory lists the further paths inside a workspace that the runtime searches as memory.
func (c *Config) extraMemory(e entry, root string) []string {
	var paths []string
	for _, list := range []*json5.Value{
		c.main.Get("memory", "search", "extraPaths"), e.value.Get("memory", "search", "extraPaths"),
		c.main.Get("agents", "defaults", "memorySearch", "extraPaths"), e.value.Get("memorySearch", "extraPaths"),
	} {
		for _, item := range list.Members() {
			path := c.text(cmp.Or(item.Get("path"), item))
			if !filepath.IsAbs(path) && !strings.HasPrefix(path, "~") {
				path = filepath.Join(root, path)
			}
			if name, inside := host.Within(root, c.expand(path)); inside {
				paths = append(paths, name)
			}
		}
	}
	return paths
}

// InitialisedAt returns the folder in which this machine set up the agent's backups, or "".
func (c *Config) InitialisedAt(w workspace.Workspace) string {
	if path := c.settings.Get("workspaces", w.Agent).String(); path != "" {
		return c.expand(path)
	}
	return ""
}

// NoteInitialised records a workspace, so that backups cover it and notice if it vanishes.
func (c *Config) NoteInitialised(w workspace.Workspace) error {
	return c.put(&c.settings, []string{"workspaces", w.Agent}, json5.Quote(host.Abbreviate(c.Home, w.Path)))
}

// IsBlank reports whether nothing says who the default agent is, or where it lives.
func (c *Config) IsBlank() bool {
	roster := c.roster()
	namesNoAgent := len(roster) == 1 && roster[0].value == nil && !c.hasSpecShape()
	return namesNoAgent && c.folderOf(roster[0]) == c.expand("~/.openclaw/workspace") && c.main.Get("agents", "defaults", "workspace") == nil
}

// NameDefault gives a blank configuration its one agent.
func (c *Config) NameDefault(id, path string) error {
	return c.put(&c.main, append(c.newEntry(id).key, "workspace"), json5.Quote(host.Abbreviate(c.Home, path)))
}
