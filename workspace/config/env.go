package config

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/joho/godotenv"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/json5"
	"openclaw-ws/openclaw/internal/text"
)

// getenv looks a variable up in the runtime's order: the process, the state folder's .env, and the config's env block.
func (c *Config) getenv(name string) string {
	value := cmp.Or(strings.TrimSpace(c.host.Getenv(name)), strings.TrimSpace(c.dotenv[name]))
	if value != "" {
		return value
	}
	block := c.main.Get("env")
	value = strings.TrimSpace(cmp.Or(block.Get(name).String(), block.Get("vars", name).String()))
	if strings.Contains(value, "${") { // the runtime passes over one that refers to another
		return ""
	}
	return value
}

// readDotenv passes over a line that it cannot read, as the runtime does.
func readDotenv(path string) map[string]string {
	data, _ := disk.ReadOptional(path) // what cannot be read sets nothing
	values := map[string]string{}
	for line := range strings.Lines(text.Decode(data)) {
		pairs, _ := godotenv.Unmarshal(strings.ReplaceAll(line, "$", "\x00")) // the runtime expands nothing here
		for name, value := range pairs {
			values[name] = strings.ReplaceAll(value, "\x00", "$")
		}
	}
	return values
}

// text returns a string with each ${VAR} filled in. An unset variable stays as written.
func (c *Config) text(v *json5.Value) string {
	s := strings.TrimSpace(v.String())
	if !strings.Contains(s, "${") {
		return s
	}
	return regexp.MustCompile(`\$?\$\{[A-Z_][A-Z0-9_]*\}`).ReplaceAllStringFunc(s, func(reference string) string {
		if strings.HasPrefix(reference, "$$") {
			return reference[1:]
		}
		return cmp.Or(c.getenv(reference[2:len(reference)-1]), reference)
	})
}
