package workspace

import (
	"slices"
	"strings"

	"github.com/git-pkgs/gitignore"
)

// Target is a path in a workspace, or one of git's patterns, as the user named it.
type Target struct {
	Text    string
	pattern *gitignore.Matcher // nil for a path
}

// PathTarget stands for one file, or for a folder and all in it.
func PathTarget(name string) Target { return Target{Text: name} }

// PatternTarget stands for what a line of .gitignore would match.
func PatternTarget(pattern string) Target {
	return Target{Text: pattern, pattern: compile(pattern, "")}
}

// HasWildcard reports whether text could be meant as a pattern.
func HasWildcard(text string) bool { return strings.ContainsAny(text, "*?[") }

// IsPattern reports whether the target is a pattern.
func (t Target) IsPattern() bool { return t.pattern != nil }

// Has reports whether the target takes in a file, or a folder whose path ends in a slash.
func (t Target) Has(name string) bool {
	if t.IsPattern() {
		return t.pattern.Match(name)
	}
	return Within(name, t.Text)
}

// Rule returns the line of an ignore file that matches the target.
func (t Target) Rule() string {
	if !t.IsPattern() {
		return Pattern(t.Text)
	}
	if strings.HasPrefix(t.Text, "#") || strings.HasPrefix(t.Text, "!") {
		return `\` + t.Text
	}
	return t.Text
}

// Selection is some targets. With none, it is the whole workspace.
type Selection []Target

// Has reports whether the selection takes in a path.
func (s Selection) Has(name string) bool {
	return len(s) == 0 || slices.ContainsFunc(s, func(t Target) bool { return t.Has(name) })
}

// Texts returns the targets as they were named.
func (s Selection) Texts() []string {
	texts := make([]string, len(s))
	for i, target := range s {
		texts[i] = target.Text
	}
	return texts
}

// Scope lists the paths below which all that is selected lies. None stand for the whole workspace.
func (s Selection) Scope() []string {
	if slices.ContainsFunc(s, func(t Target) bool { return t.IsPattern() || t.Text == "." }) {
		return nil
	}
	return s.Texts()
}

func compile(patterns, dir string) *gitignore.Matcher {
	matcher := gitignore.New("") // with a root it would run git
	matcher.AddPatterns([]byte(patterns), dir)
	return matcher
}
