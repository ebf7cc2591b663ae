package workspace

import (
	"path"
	"slices"
	"strings"

	"github.com/git-pkgs/gitignore"
)

// LostRules are those of an ignore file that has vanished, or that something has written over.
type LostRules struct {
	File    string
	matcher *gitignore.Matcher
}

// RulesLost compares an ignore file's content with what it was. An edit loses no rule: whoever removes
// one line means it. A file that is gone, has lost our block, or has none of its rules left was not edited.
func RulesLost(file string, before, now []byte) (LostRules, bool) {
	old, present := decodeRules(before), decodeRules(now)
	above, block, below := splitBlock(old)
	_, blockNow, _ := splitBlock(present)
	rules, rulesNow := ruleLines(above+below), ruleLines(present)
	isEdited := blockNow != ""
	if block == "" {
		isEdited = slices.ContainsFunc(rules, func(rule string) bool { return slices.Contains(rulesNow, rule) })
	}
	if isEdited || len(rules) == 0 {
		return LostRules{}, false
	}
	dir, _ := path.Split(file)
	return LostRules{File: file, matcher: compile(above+below, strings.TrimSuffix(dir, "/"))}, true
}

func ruleLines(content string) []string {
	var rules []string
	for line := range strings.Lines(content) {
		if rule := strings.TrimSpace(line); rule != "" && rule[0] != '#' {
			rules = append(rules, rule)
		}
	}
	return rules
}

// KeptOut returns the file, or the outermost folder above it, that a lost rule left out, and that rule.
// It returns "" if there is none, or the user has since chosen to have the file.
func (l LostRules) KeptOut(file File) (name, rule string) {
	if IsOurs(file.Path) || file.rules.choices.Includes(file.Path) || !l.matcher.Match(file.Path) {
		return "", ""
	}
	name = file.Path
	for dir := path.Dir(name); dir != "." && l.matcher.Match(dir+"/"); dir = path.Dir(dir) {
		name = dir + "/"
	}
	return name, l.matcher.MatchDetail(name).Pattern
}
