package workspace

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/git-pkgs/gitignore"
)

// RuleMemory is what a machine remembers of the ignore files, by their paths, so that none lapses unnoticed.
type RuleMemory struct {
	Seen map[string]string   `json:"seen,omitempty"` // the content at the last backup
	Lost map[string][]string `json:"lost,omitempty"` // the rules that vanished without an edit
}

// Equal reports whether two memories are the same.
func (m RuleMemory) Equal(other RuleMemory) bool {
	return maps.Equal(m.Seen, other.Seen) && maps.EqualFunc(m.Lost, other.Lost, slices.Equal)
}

// LostRules are those of an ignore file that has vanished, or that something has written over.
type LostRules struct{ matcher *gitignore.Matcher }

// NewLostRules compiles the rules that a file once had.
func NewLostRules(file string, rules []string) LostRules {
	dir, _ := path.Split(file)
	return LostRules{compile(strings.Join(rules, "\n"), strings.TrimSuffix(dir, "/"))}
}

// OwnRules returns the rules in an ignore file that are not ours.
func OwnRules(content string) []string {
	above, block, below := splitBlock(decodeRules([]byte(content)))
	return ruleLines(above + addedToBlock(block) + below)
}

// HasRules reports whether an ignore file has every one of some rules.
func HasRules(content string, rules []string) bool {
	present := OwnRules(content)
	return !slices.ContainsFunc(rules, func(rule string) bool { return !slices.Contains(present, rule) })
}

// RulesLost compares an ignore file's content with what it was. An edit loses no rule: whoever removes
// one line means it. A file that is gone, has lost our block, or has none of its rules left was not edited.
func RulesLost(before, now string) []string {
	hasBlock := func(content string) bool {
		_, block, _ := splitBlock(decodeRules([]byte(content)))
		return block != ""
	}
	rules, rulesNow := OwnRules(before), OwnRules(now)
	isEdited := hasBlock(now)
	if !hasBlock(before) {
		isEdited = slices.ContainsFunc(rules, func(rule string) bool { return slices.Contains(rulesNow, rule) })
	}
	if isEdited {
		return nil
	}
	return rules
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
