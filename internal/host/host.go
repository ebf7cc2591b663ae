// Package host carries the process environment as a value, so that only cmd reads the real one.
package host

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Host is the machine and user that a command runs for.
type Host struct {
	Env         []string // KEY=value
	Home        string
	Name        string
	Interactive bool // someone can answer a prompt
}

// Getenv returns the variable's value, or "".
func (h Host) Getenv(key string) string {
	for _, pair := range slices.Backward(h.Env) {
		name, value, _ := strings.Cut(pair, "=")
		ignoresCase := runtime.GOOS == "windows"
		if name == key || (ignoresCase && strings.EqualFold(name, key)) {
			return value
		}
	}
	return ""
}

// With returns the environment with pairs added.
func (h Host) With(pairs ...string) []string { return slices.Concat(h.Env, pairs) }

// ConfigHome is the XDG configuration folder.
func (h Host) ConfigHome() string {
	return cmp.Or(h.Getenv("XDG_CONFIG_HOME"), filepath.Join(h.Home, ".config"))
}

// DataDir is our folder among the user's data. It outlives the OpenClaw state folder.
func (h Host) DataDir() string {
	base := filepath.Join(h.Home, ".local", "share")
	switch runtime.GOOS {
	case "darwin":
		base = filepath.Join(h.Home, "Library", "Application Support")
	case "windows":
		base = cmp.Or(h.Getenv("LOCALAPPDATA"), filepath.Join(h.Home, "AppData", "Local"))
	}
	if xdg := h.Getenv("XDG_DATA_HOME"); filepath.IsAbs(xdg) {
		base = xdg
	}
	return filepath.Join(base, "openclaw-ws")
}

// Expand resolves a leading ~ against home and makes the path absolute.
func Expand(home, path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") || strings.HasPrefix(path, "~"+string(filepath.Separator)) {
		path = filepath.Join(home, path[1:])
	}
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

// Abbreviate is the inverse of Expand.
func Abbreviate(home, path string) string {
	if rel, ok := Within(home, path); ok {
		return strings.TrimSuffix("~/"+rel, "/.")
	}
	return path
}

// Within returns path relative to dir, with forward slashes, if it is dir or lies inside it.
func Within(dir, path string) (string, bool) {
	rel, err := filepath.Rel(dir, path)
	if err != nil || rel == ".." || strings.HasPrefix(rel, ".."+string(filepath.Separator)) {
		return "", false
	}
	return filepath.ToSlash(rel), true
}

// RealPath resolves the symlinks in as much of path as exists.
func RealPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(RealPath(parent), filepath.Base(path))
	}
	return path
}
