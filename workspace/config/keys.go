package config

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/host"
	"openclaw-ws/openclaw/internal/json5"
	"openclaw-ws/openclaw/workspace"
)

// ErrBadInput marks a key or value that cannot be set.
var ErrBadInput = errors.New("cannot set it")

// specKeys are the specification's keys that name no agent.
var specKeys = []string{
	"workspace.path", "workspace.bootstrap.maxChars", "workspace.bootstrap.required", "workspace.bootstrap.optional", "agents.defaults.sandbox",
}

// Keys lists the keys that name no agent.
func Keys() []string {
	keys := slices.Clone(specKeys)
	for _, name := range slices.Sorted(maps.Keys(settingDefaults)) {
		keys = append(keys, "ws."+name)
	}
	return keys
}

// IsOurs reports whether a key is the specification's or ws.json's, and so unknown to the runtime.
func IsOurs(key string) bool {
	path := strings.Split(key, ".")
	_, perAgent := agentOfKey(path)
	return path[0] == "workspace" || path[0] == "ws" || slices.Contains(specKeys, key) || perAgent
}

// agentOfKey reads agents.ID.workspace and agents.ID.workspaceAccess.
func agentOfKey(path []string) (string, bool) {
	isOfAgent := len(path) == 3 && path[0] == "agents" && !slices.Contains(runtimeAgentKeys, path[1])
	if !isOfAgent || (path[2] != "workspace" && path[2] != "workspaceAccess") {
		return "", false
	}
	return strings.ToLower(path[1]), true
}

// Get returns, as JSON, the value that is in force for a key.
func (c *Config) Get(key string) (string, error) {
	path, w := strings.Split(key, "."), c.Workspaces()[0]
	list := func(names []string) string {
		array := json5.Value{Kind: json5.Array}
		for _, name := range names {
			array.Children = append(array.Children, &json5.Value{Kind: json5.String, Text: name})
		}
		return array.JSON()
	}
	switch id, perAgent := agentOfKey(path); {
	case key == "workspace.path":
		return json5.Quote(w.Path), nil
	case key == "workspace.bootstrap.maxChars":
		return strconv.Itoa(w.Limits.PerFile), nil
	case key == "workspace.bootstrap.required":
		return list(w.Limits.Required), nil
	case key == "workspace.bootstrap.optional":
		return list(w.Limits.Optional), nil
	case key == "agents.defaults.sandbox":
		return strconv.FormatBool(c.workspaceOf(entry{}).Sandboxed || c.workspaceOf(entry{}).SandboxSessions), nil
	case perAgent:
		w, err := c.Agent(id)
		if path[2] == "workspace" {
			return json5.Quote(w.Path), err
		}
		return json5.Quote(string(w.Access)), err
	}
	v := c.main.Get(path...)
	if path[0] == "ws" {
		v = c.settings.Get(path[1:]...)
		if v == nil && len(path) == 2 && settingDefaults[path[1]] != "" {
			return settingDefaults[path[1]], nil
		}
	}
	if v == nil {
		return "", fault.Errorf("%s is not set", key).Fix("`openclaw config --help` lists the keys")
	}
	return v.JSON(), nil
}

// place returns the file and key at which a key takes effect, and whether we know it to be accepted there.
func (c *Config) place(key string) (root **json5.Value, path []string, known bool) {
	path = strings.Split(key, ".")
	roster := c.roster()
	spec := c.hasSpecShape()
	primary := roster[0]
	under := func(e entry, keys ...string) []string { return slices.Concat(e.key, keys) }
	switch id, perAgent := agentOfKey(path); {
	case path[0] == "ws":
		return &c.settings, path[1:], len(path) == 2 && settingDefaults[path[1]] != ""
	case key == "workspace.path":
		// The shared default also places the other agents, so it is changed only when there are none.
		sharesDefault := !spec && len(roster) > 1
		if sharesDefault || primary.value.Get("workspace") != nil {
			path = under(primary, "workspace")
		} else if !spec {
			path = []string{"agents", "defaults", "workspace"}
		}
	case key == "workspace.bootstrap.maxChars":
		if primary.value.Get("bootstrapMaxChars") != nil {
			path = under(primary, "bootstrapMaxChars")
		} else if !spec {
			path = []string{"agents", "defaults", "bootstrapMaxChars"}
		}
	case key == "workspace.bootstrap.required" || key == "workspace.bootstrap.optional":
		if !spec {
			return &c.settings, path[1:], true
		}
	case key == "agents.defaults.sandbox":
		if !spec || c.main.Get(path...).Is(json5.Object) {
			path = append(path, "mode")
		}
	case perAgent:
		e := c.newEntry(id)
		if i := slices.IndexFunc(roster, func(e entry) bool { return e.id == id }); i >= 0 {
			e = roster[i]
		}
		if path[2] == "workspaceAccess" && len(e.key) == 3 {
			return &c.main, under(e, "sandbox", "workspaceAccess"), true
		}
		path = under(e, path[2])
	default:
		rest, isDefault := strings.CutPrefix(key, "agents.defaults.")
		if len(path) > 3 && path[1] == "entries" && c.main.Get(path[:3]...) != nil {
			rest = strings.Join(path[3:], ".")
		}
		perAgent := []string{"workspace", "bootstrapMaxChars", "bootstrapTotalMaxChars", "sandbox.mode", "sandbox.workspaceAccess", "sandbox.workspaceRoot"}
		isPerAgent := rest != key && slices.Contains(perAgent, rest) && !c.main.Get(path[:len(path)-1]...).Is(json5.Bool)
		isOnlyDefault := isDefault && (rest == "userTimezone" || rest == "skipBootstrap")
		return &c.main, path, isPerAgent || isOnlyDefault
	}
	return &c.main, path, true
}

// Set gives a key a value as typed on a command line, and returns the key that it wrote.
func (c *Config) Set(key, typed string) (string, error) {
	root, path, known := c.place(key)
	name, old := lastWord(key), (*root).Get(path...)
	value := c.interpret(name, typed, old)
	// Any other key may only be given a new value of its old kind: the runtime might reject anything else.
	if !known && (old == nil || old.Kind != value.Kind || old.Kind >= json5.Array) {
		return "", fault.Errorf("%w: %s is not a key that is known to be safe", ErrBadInput, key).
			Fix("`openclaw config --help` lists the keys; set others with the OpenClaw runtime's own `config set`")
	}
	if problem := fault.Describe(c.check(key, name, value)); known && problem != nil {
		return "", fault.Errorf("%w: %q is not valid for %s", ErrBadInput, typed, key).Fix("%s", problem.Remedy)
	}
	if known && (name == "path" || name == "workspace") {
		if err := (workspace.Workspace{Path: c.expand(c.text(value))}).CheckLocation(c.host.Home, c.StateDir); err != nil || value.Text == "" {
			return "", cmp.Or(err, fault.Errorf("%w: the path is empty", ErrBadInput).Fix("use `openclaw config unset %s`", key))
		}
	}
	if id, perAgent := agentOfKey(strings.Split(key, ".")); perAgent {
		if err := c.addAgent(id); err != nil {
			return "", err
		}
		root, path, _ = c.place(key)
	}
	literal := value.JSON()
	if known && strings.HasSuffix(strings.ToLower(name), "maxchars") {
		literal = strconv.Itoa(c.count(value, 0))
	}
	// In the specification's shape, the default agent is known by having this very folder.
	if primary := c.roster()[0]; key == "workspace.path" && len(primary.key) == 2 && primary.id != DefaultAgent {
		if err := c.put(root, strings.Split(key, "."), literal); err != nil {
			return "", err
		}
	}
	if name == "sandbox" && path[len(path)-1] == "mode" {
		literal = `"off"`
		if value.Text == "true" {
			literal = `"all"`
			// The specification's default is rw; the runtime's is none.
			if access := []string{"agents", "defaults", "sandbox", "workspaceAccess"}; c.main.Get(access...) == nil {
				if err := c.put(root, access, `"rw"`); err != nil {
					return "", err
				}
			}
		}
	}
	return strings.Join(path, "."), c.put(root, path, literal)
}

// lastWord returns what follows a key's last dot.
func lastWord(key string) string {
	_, word, _ := strings.CutLast("."+key, ".")
	return word
}

func (c *Config) interpret(name, typed string, old *json5.Value) *json5.Value {
	parsed, err := json5.Parse("", typed)
	switch name {
	case "path", "workspace", "workspaceRoot":
		if parsed.Is(json5.String) {
			typed = parsed.Text
		}
		if typed != "" && !strings.HasPrefix(typed, "~") && !strings.HasPrefix(typed, "${") {
			typed = c.expand(typed) // a relative path would depend on where the runtime is started
		}
	case "required", "optional":
		if !parsed.Is(json5.Array) {
			parsed = &json5.Value{Kind: json5.Array}
			for item := range strings.FieldsFuncSeq(typed, func(r rune) bool { return strings.ContainsRune(",，[]", r) }) {
				parsed.Children = append(parsed.Children, &json5.Value{Kind: json5.String, Text: strings.TrimSpace(item)})
			}
		}
		return parsed
	default:
		isPlainValue := err == nil && parsed.Kind != json5.Null && parsed.Kind != json5.Object
		if isPlainValue && (!old.Is(json5.String) || parsed.Is(json5.String)) {
			return parsed
		}
	}
	return &json5.Value{Kind: json5.String, Text: typed}
}

// addAgent lists an agent, keeping the default one the default: the runtime wants that said once there are two.
func (c *Config) addAgent(id string) error {
	roster := c.roster()
	i := slices.IndexFunc(roster, func(e entry) bool { return e.id == id })
	if id != NormalizeID(id) {
		return fault.Errorf("%w: %q is not a valid agent id", ErrBadInput, id).Fix("use lower-case letters, digits, - and _")
	}
	isListed := i >= 0 && roster[i].value != nil
	if isListed || c.hasSpecShape() {
		return nil
	}
	create := func(e entry) error {
		if e.key[1] == "list" {
			return c.put(&c.main, e.key, `{ "id": `+json5.Quote(e.id)+" }")
		}
		return c.put(&c.main, e.key, "{}")
	}
	primary := roster[0]
	if primary.value == nil {
		if err := create(primary); err != nil || primary.id == id {
			return err
		}
	}
	if c.main.Get("agents", "ownership").String() != "explicit" {
		if err := c.put(&c.main, append(primary.key, "default"), "true"); err != nil {
			return err
		}
	} else if primary.inherits && primary.value.Get("workspace") == nil { // it would move once there is a second agent
		if err := c.put(&c.main, append(primary.key, "workspace"), json5.Quote(host.Abbreviate(c.Home, c.folderOf(primary)))); err != nil {
			return err
		}
	}
	return create(c.newEntry(id))
}

// Unset removes a key. One that is not set is no error.
func (c *Config) Unset(key string) error {
	root, path, _ := c.place(key)
	if key == "workspace.path" && (*root).Get(path...) == nil {
		path = []string{"agents", "defaults", "workspace"}
	}
	if v := (*root).Get(path...); v != nil && len(path) > 0 {
		return c.rewrite(v.File, v.Remove)
	}
	return nil
}
