package workspace

import (
	"path"
	"slices"
	"strings"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/templates"
)

// IgnoreFile is the name of a file of ignore rules.
const IgnoreFile = ".gitignore"

const (
	blockStart = "# >>> openclaw ws"
	blockEnd   = "# <<< openclaw ws"
)

// splitBlock cuts a .gitignore around our marked block.
func splitBlock(content string) (before, block, after string) {
	start, end := strings.Index(content, blockStart), strings.Index(content, blockEnd)
	if start < 0 || end < start {
		return "", "", content
	}
	_, after, _ = strings.Cut(content[end:], "\n")
	return content[:start], content[start : len(content)-len(after)], after
}

// decodeRules reads a file of patterns. Git takes one whose lines all end in CR for a single line, and so ignores nothing.
func decodeRules(data []byte) string {
	content := text.Decode(data)
	if !strings.Contains(content, "\n") {
		return strings.ReplaceAll(content, "\r", "\n")
	}
	return content
}

// editIgnoreFile rewrites the root .gitignore, as UTF-8: git reads nothing else.
func (w Workspace) editIgnoreFile(edit func(content string) string) error {
	old, err := disk.ReadOptional(w.File(IgnoreFile))
	if err != nil {
		return err
	}
	if content := edit(decodeRules(old)); content != strings.TrimPrefix(string(old), "\ufeff") {
		return disk.WriteFrom(w.File(IgnoreFile), 0o644, disk.Bytes([]byte(content)))
	}
	return nil
}

// WriteIgnoreBlock adds or renews our block. It goes first, so that the user's lines override it.
func (w Workspace) WriteIgnoreBlock() error {
	return w.editIgnoreFile(func(content string) string {
		before, block, after := splitBlock(content)
		ours := strings.ReplaceAll(templates.Read("gitignore"), "\n", text.Newline(content))
		return before + ours + addedToBlock(block) + after
	})
}

// addedToBlock returns the lines that the user typed inside our block.
func addedToBlock(block string) string {
	ours := templates.Read("gitignore")
	if block == ours {
		return ""
	}
	var theirs strings.Builder
	for line := range strings.Lines(block) {
		if rule := strings.TrimSpace(line); rule != "" && rule[0] != '#' && !strings.Contains(ours, "\n"+rule+"\n") {
			theirs.WriteString(line)
		}
	}
	return theirs.String()
}

var patternEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "\n", "?", "\r", "?")

// Pattern returns the ignore pattern that matches exactly one path.
func Pattern(name string) string {
	pattern := "/" + patternEscaper.Replace(name)
	if rest, ok := strings.CutSuffix(pattern, " "); ok {
		return rest + `\ `
	}
	return pattern
}

// TellGit adds the lines to .gitignore that make plain git follow a choice too, as far as that file can.
func (w Workspace) TellGit(target Target, include bool, options WalkOptions) error {
	if !disk.Exists(w.File(IgnoreFile)) { // a new one would hide that the old one was lost
		return nil
	}
	lines := []string{target.Rule()}
	if include {
		opening, err := w.openingLines(target, options)
		if err != nil {
			return err
		}
		lines = slices.Concat(opening, []string{"!" + target.Rule()})
	}
	return w.editIgnoreFile(func(content string) string {
		before, block, after := splitBlock(content)
		return text.Terminated(before+block) + strings.ReplaceAll(withRules(strings.ReplaceAll(after, "\r\n", "\n"), lines...), "\n", text.Newline(content))
	})
}

// openingLines open the ignored folders above a path, inside which git never looks, and ignore all else in them.
func (w Workspace) openingLines(target Target, options WalkOptions) ([]string, error) {
	if target.IsPattern() {
		return nil, nil
	}
	rules, err := w.rulesFor(target.Text, options)
	if err != nil {
		return nil, err
	}
	var lines []string
	for i, c := range target.Text {
		if dir := target.Text[:i]; c == '/' && rules.match(dir+"/").Ignored {
			lines = append(lines, "!"+Pattern(dir)+"/", Pattern(dir)+"/*")
		}
	}
	return lines, nil
}

// HasRuleFor reports whether ignore rules have the line that excludes exactly a path, or a folder above it.
func HasRuleFor(rules, name string) bool {
	rules = "\n" + strings.ReplaceAll(rules, "\r\n", "\n")
	for ; name != "."; name = path.Dir(name) {
		if strings.Contains(rules, "\n"+Pattern(name)+"\n") {
			return true
		}
	}
	return false
}

// rulesFor returns the rules in force in the folder that holds name.
func (w Workspace) rulesFor(name string, options WalkOptions) (*rules, error) {
	r, err := w.rootRules(options)
	for i, c := range name {
		for _, file := range []string{IgnoreFile, ".gitattributes"} {
			if c == '/' && err == nil {
				r, err = r.with(w.Path, name[:i], path.Join(name[:i], file))
			}
		}
	}
	return r, err
}

// Ignores reports whether the rules ignore a file.
func (w Workspace) Ignores(name string, options WalkOptions) bool {
	rules, err := w.rulesFor(name, options)
	if err != nil {
		return false
	}
	_, isOut := rules.omission(name)
	return isOut
}

// FilterOf returns the git filter that applies to a path.
func (w Workspace) FilterOf(name string, options WalkOptions) Filter {
	rules, _ := w.rulesFor(name, options) // a walk reports rules that cannot be read
	return File{Path: name, rules: rules}.Filter()
}

// HideFromGit adds folders to the repository's own exclude file, which does not travel.
func (w Workspace) HideFromGit(dirs []string) error {
	for _, dir := range dirs {
		path, line := w.File(".git/info/exclude"), Pattern(dir)+"/\n"
		old, err := disk.ReadOptional(path)
		if err == nil && !strings.Contains("\n"+string(old), "\n"+line) {
			err = disk.WriteFile(path, []byte(text.Terminated(string(old))+line), 0o644)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
