// Package config reads and edits openclaw.json, which the OpenClaw runtime owns, and our ws.json beside it.
//
// openclaw.json comes in two shapes: the specification's (workspace.path, agents.ID) and the
// runtime's (agents.defaults, agents.entries). The runtime refuses to start on the former, so
// both are read, and a key is only ever added in the shape that the file already has.
package config

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/host"
	"openclaw-ws/openclaw/internal/json5"
)

// Config is the loaded configuration.
type Config struct {
	Home     string // what ~ means
	StateDir string
	Path     string // of openclaw.json
	Settings Settings

	host     host.Host
	profile  string // from --profile
	main     *json5.Value
	settings *json5.Value
	sources  map[string]string // each file's text as it was parsed
	dotenv   map[string]string // from the state folder
}

// The names that the runtime had before, and still looks for.
const (
	legacyStateDir = "~/.clawdbot"
	legacyFile     = "clawdbot.json"
)

// Locate finds the configuration as the runtime does, without reading it.
func Locate(h host.Host, profile string) *Config {
	c := &Config{host: h, profile: profile, sources: map[string]string{}}
	c.locate()
	// The state folder's .env may itself say where things are.
	c.dotenv = readDotenv(filepath.Join(c.StateDir, ".env"))
	if c.StateDir == c.expand("~/.openclaw") {
		fallback := readDotenv(c.expand("~/.config/openclaw/gateway.env"))
		maps.Copy(fallback, c.dotenv)
		c.dotenv = fallback
	}
	if len(c.dotenv) > 0 {
		c.locate()
	}
	return c
}

func (c *Config) locate() {
	c.Home = host.Expand(c.host.Home, cmp.Or(c.getenv("OPENCLAW_HOME"), "~"))
	chosen := c.getenv("OPENCLAW_STATE_DIR")
	c.StateDir = c.expand(cmp.Or(chosen, "~/.openclaw"+profileSuffix(c.profile)))
	folders := []string{c.StateDir}
	if chosen == "" && profileSuffix(c.profile) == "" {
		folders = append(folders, c.expand(legacyStateDir))
		c.StateDir = firstExisting(folders)
	}
	var files []string
	for _, folder := range folders {
		files = append(files, filepath.Join(folder, "openclaw.json"), filepath.Join(folder, legacyFile))
	}
	c.Path = c.expand(cmp.Or(c.getenv("OPENCLAW_CONFIG_PATH"), firstExisting(append([]string{filepath.Join(c.StateDir, "openclaw.json")}, files...))))
}

// firstExisting returns the first path that is there, or else the first.
func firstExisting(paths []string) string {
	return paths[max(0, slices.IndexFunc(paths, disk.Exists))]
}

func profileSuffix(profile string) string {
	if profile == "" || strings.EqualFold(profile, "default") {
		return ""
	}
	return "-" + profile
}

// Load reads both files. Missing ones are empty.
func (c *Config) Load() (err error) {
	c.main = nil // its own variables have no say in how it is read
	if c.main, err = c.read(c.Path, 0, new(int)); err != nil {
		return err
	}
	if c.settings, err = c.read(c.SettingsPath(), 0, new(int)); err != nil {
		return err
	}
	if c.Settings, err = c.readSettings(); err != nil {
		return err
	}
	return c.checkPaths()
}

// SettingsPath is the location of ws.json.
func (c *Config) SettingsPath() string { return filepath.Join(filepath.Dir(c.Path), "ws.json") }

func (c *Config) expand(path string) string { return host.Expand(c.Home, path) }

// defaultWorkspace is the default agent's folder when the file names none.
func (c *Config) defaultWorkspace() string {
	switch {
	case c.getenv("OPENCLAW_WORKSPACE_DIR") != "":
		return c.expand(c.getenv("OPENCLAW_WORKSPACE_DIR"))
	case c.getenv("OPENCLAW_STATE_DIR") != "":
		return filepath.Join(c.StateDir, "workspace")
	}
	return c.expand("~/.openclaw" + profileSuffix(cmp.Or(c.profile, c.getenv("OPENCLAW_PROFILE"))) + "/workspace")
}
