package config

import (
	"cmp"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/json5"
)

// Settings are this machine's, from ws.json.
type Settings struct {
	MaxFileSize  int64
	Timeout      time.Duration
	Notify       bool   // by desktop notification
	AlertCommand string // gets each event as JSON on stdin
	PingURL      string
}

// settingDefaults lists the keys of ws.json that hold one value.
var settingDefaults = map[string]string{
	"maxFileSize": `"95MiB"`, "timeout": `"30s"`, "notify": "true", "alertCommand": `""`, "pingUrl": `""`,
}

func (c *Config) readSettings() (settings Settings, err error) {
	value := func(key string) string {
		v := c.settings.Get(key)
		err = cmp.Or(err, c.check(c.SettingsPath(), key, v))
		return cmp.Or(c.text(v), strings.Trim(settingDefaults[key], `"`))
	}
	size, _ := humanize.ParseBytes(value("maxFileSize"))
	settings.Timeout, _ = time.ParseDuration(value("timeout"))
	settings.MaxFileSize, settings.Notify = int64(size), value("notify") == "true"
	settings.AlertCommand, settings.PingURL = value("alertCommand"), value("pingUrl")
	return settings, err
}

// CheckAgents refuses limits and sandbox settings that would otherwise be silently misread.
// Backups need none of them, so Load leaves this to the commands that do.
func (c *Config) CheckAgents() error {
	bootstrap, defaults := c.main.Get("workspace", "bootstrap"), c.main.Get("agents", "defaults")
	values := []*json5.Value{
		bootstrap.Get("maxChars"), bootstrap.Get("required"), bootstrap.Get("optional"),
		c.settings.Get("bootstrap", "required"), c.settings.Get("bootstrap", "optional"),
	}
	for _, e := range append(c.roster(), entry{value: defaults}) {
		values = append(values, e.value.Get("workspaceAccess"), e.value.Get("bootstrapMaxChars"),
			e.value.Get("sandbox"), e.value.Get("sandbox", "mode"), e.value.Get("sandbox", "workspaceAccess"))
	}
	return c.checkAll(values)
}

func (c *Config) checkPaths() error {
	if section := c.main.Get("workspace"); section != nil && !section.Is(json5.Object) {
		return fault.Errorf("%s: workspace is not an object", section.File).Fix(`write it as "workspace": {"path": "..."}`)
	}
	// The runtime's onboarding expands it, and the rest of the runtime makes a folder called ~.
	if dir := c.getenv("OPENCLAW_WORKSPACE_DIR"); strings.HasPrefix(dir, "~") && c.namesNoFolder(c.roster()[0]) {
		return fault.Errorf("OPENCLAW_WORKSPACE_DIR starts with ~, which the OpenClaw runtime does not always expand").Fix("set it to %s", c.expand(dir))
	}
	values := []*json5.Value{c.main.Get("workspace", "path"), c.main.Get("agents", "defaults", "workspace")}
	for _, e := range c.roster() {
		values = append(values, e.value.Get("workspace"))
	}
	return c.checkAll(values)
}

func (c *Config) checkAll(values []*json5.Value) error {
	for _, v := range values {
		if v != nil {
			if err := c.check(v.File, v.Key, v); err != nil {
				return err
			}
		}
	}
	return nil
}

// check fails if v is not what a key of that name takes.
func (c *Config) check(where, name string, v *json5.Value) error {
	if v == nil || v.Is(json5.Null) {
		return nil
	}
	s := c.text(v)
	var ok bool
	var want string
	switch name {
	case "path", "workspace", "workspaceRoot", "alertCommand":
		ok, want = v.Is(json5.String) && !strings.ContainsRune(s, 0), "a string"
	case "maxChars", "bootstrapMaxChars", "bootstrapTotalMaxChars":
		n, _ := v.Float()
		ok, want = c.count(v, 0) > 0 && n == float64(int64(n)), "a positive whole number"
	case "required", "optional":
		ok, want = v.Is(json5.Array), `a list of file names inside the workspace, as in ["AGENTS.md"]`
		for _, item := range v.Children {
			ok = ok && item.Is(json5.String) && filepath.IsLocal(item.Text)
		}
	case "workspaceAccess":
		ok, want = s == "rw" || s == "ro" || s == "none", "rw, ro or none"
	case "mode":
		ok, want = s == "off" || s == "non-main" || s == "all", "off, non-main or all"
	case "sandbox", "notify", "skipBootstrap":
		isSandboxSection := name == "sandbox" && v.Is(json5.Object)
		ok, want = v.Is(json5.Bool) || isSandboxSection, "true or false"
	case "userTimezone":
		_, err := time.LoadLocation(s)
		ok, want = err == nil && s != "", "a time zone such as Asia/Shanghai"
	case "maxFileSize":
		size, err := humanize.ParseBytes(s)
		ok, want = err == nil && size > 0 && size < 1<<50, "a size such as 200MiB"
	case "timeout":
		timeout, err := time.ParseDuration(s)
		ok, want = err == nil && timeout >= time.Second, "a duration such as 30s"
	case "pingUrl":
		parsed, err := url.Parse(s)
		isWebAddress := err == nil && strings.HasPrefix(parsed.Scheme, "http") && parsed.Host != ""
		ok, want = s == "" || isWebAddress, "an http or https URL"
	default:
		return nil
	}
	if ok {
		return nil
	}
	return fault.Errorf("%s: %s is not a valid %s", where, v.JSON(), name).Fix("make it %s", want)
}
