package gitops

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-pkgs/gitignore"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/host"
)

// Setting is one line of git configuration.
type Setting struct {
	Section, Subsection, Name, Value string // section and name in lower case

	start, end int // its bytes in the file
}

func (s Setting) key() string {
	if s.Subsection == "" {
		return s.Section + "." + s.Name
	}
	return s.Section + "." + s.Subsection + "." + s.Name
}

// Config is git configuration in reading order: the last setting of a key wins.
type Config []Setting

// Get returns the value of a key such as remote.origin.url, or "".
func (c Config) Get(key string) string {
	for _, setting := range slices.Backward(c) {
		if strings.HasSuffix(key, setting.Name) && setting.key() == key {
			return setting.Value
		}
	}
	return ""
}

// Bool reads a key as git reads booleans.
func (c Config) Bool(key string, fallback bool) bool { return ParseBool(c.Get(key), fallback) }

// ModeFor returns the mode to record for a live file: the saved one where this disk cannot tell it.
func (c Config) ModeFor(saved, live Mode) Mode {
	switch {
	case live == saved || live == Symlink:
		return live
	case saved == Symlink && !c.Bool("core.symlinks", true):
		return saved
	case c.Bool("core.filemode", true):
		return live
	case saved == Executable:
		return saved
	}
	return Regular
}

// ParseBool reads one of git's spellings of a boolean.
func ParseBool(value string, fallback bool) bool {
	switch strings.ToLower(value) {
	case "true", "yes", "on", "1":
		return true
	case "false", "no", "off", "0":
		return false
	}
	return fallback
}

// LoadConfig reads what git would for the repository in gitDir: system, user and
// repository files, and their includes. gitDir may be empty.
func LoadConfig(h host.Host, gitDir string) (Config, error) {
	var files []string
	if !ParseBool(h.Getenv("GIT_CONFIG_NOSYSTEM"), false) {
		files = append(files, cmp.Or(h.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"))
	}
	if global := h.Getenv("GIT_CONFIG_GLOBAL"); global != "" {
		files = append(files, global)
	} else {
		files = append(files, filepath.Join(h.ConfigHome(), "git", "config"), filepath.Join(h.Home, ".gitconfig"))
	}
	if gitDir != "" {
		files = append(files, filepath.Join(gitDir, "config"))
	}
	var all Config
	for _, file := range files {
		config, err := readWithIncludes(h.Home, gitDir, file, 0)
		if err != nil {
			return nil, err
		}
		all = append(all, config...)
	}
	return all, nil
}

func readWithIncludes(home, gitDir, file string, depth int) (Config, error) {
	if depth > 10 {
		return nil, fmt.Errorf("%s: includes nest more than 10 deep; remove the loop", file)
	}
	own, err := ReadConfig(file)
	var all Config
	for _, setting := range own {
		all = append(all, setting)
		isInclude := setting.Name == "path" && (setting.Section == "include" || includeApplies(setting, home, gitDir))
		if !isInclude {
			continue
		}
		path := setting.Value
		if !filepath.IsAbs(path) && !strings.HasPrefix(path, "~") {
			path = filepath.Join(filepath.Dir(file), path)
		}
		included, err := readWithIncludes(home, gitDir, host.Expand(home, path), depth+1)
		if err != nil {
			return nil, err
		}
		all = append(all, included...)
	}
	return all, err
}

// includeApplies evaluates includeIf "gitdir:PATTERN", whose patterns are those of .gitignore.
func includeApplies(setting Setting, home, gitDir string) bool {
	condition, pattern, _ := strings.Cut(setting.Subsection, ":")
	if setting.Section != "includeif" || !strings.HasPrefix(condition, "gitdir") {
		return false
	}
	if rest, ok := strings.CutPrefix(pattern, "~/"); ok {
		pattern = filepath.ToSlash(home) + "/" + rest
	} else if !filepath.IsAbs(pattern) {
		pattern = "**/" + pattern
	}
	if condition == "gitdir/i" {
		pattern, gitDir = strings.ToLower(pattern), strings.ToLower(gitDir)
	}
	matcher := gitignore.New("")
	matcher.AddPatterns([]byte(pattern), "")
	return matcher.MatchPath(strings.TrimPrefix(filepath.ToSlash(gitDir), "/"), true)
}

// ReadConfig reads one file, without its includes. A missing one is empty.
func ReadConfig(path string) (Config, error) {
	data, err := disk.ReadOptional(path)
	if err != nil {
		return nil, err
	}
	config, err := parseConfig(string(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return config, nil
}

// Pair is a key with its value. An empty value removes the key.
type Pair struct{ Key, Value string }

// Configure sets each key in the repository's own file, and leaves every other byte alone.
func (r *Repo) Configure(pairs ...Pair) error {
	if !slices.ContainsFunc(pairs, func(pair Pair) bool { return r.Config.Get(pair.Key) != pair.Value }) {
		return nil
	}
	lock, err := r.lock("config")
	if err != nil {
		return err
	}
	defer lock.release()
	data, err := disk.ReadOptional(r.Path("config"))
	if err != nil {
		return err
	}
	source := string(data)
	for _, pair := range pairs {
		if source, err = setConfig(source, pair.Key, pair.Value); err != nil {
			return err
		}
	}
	if r.Config, err = parseConfig(source); err != nil {
		return err
	}
	return lock.replace([]byte(source))
}
