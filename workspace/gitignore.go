package workspace

import (
	"path"
	"slices"
	"strings"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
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
		// Lines that the user typed inside the block move below it.
		var theirs strings.Builder
		for line := range strings.Lines(block) {
			if rule := strings.TrimSpace(line); rule != "" && rule[0] != '#' && !strings.Contains(ours, "\n"+line) {
				theirs.WriteString(line)
			}
		}
		return before + ours + theirs.String() + after
	})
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

// setRules appends lines in place of any that say the same or the opposite.
func (w Workspace) setRules(lines ...string) error {
	return w.editIgnoreFile(func(content string) string {
		before, block, after := splitBlock(content)
		kept := slices.DeleteFunc(slices.Collect(strings.Lines(after)), func(old string) bool {
			return slices.ContainsFunc(lines, func(line string) bool {
				return strings.TrimPrefix(line, "!") == strings.TrimPrefix(strings.TrimRight(old, "\r\n"), "!")
			})
		})
		newline := text.Newline(content)
		return text.Terminated(before+block+strings.Join(kept, "")) + strings.Join(lines, newline) + newline
	})
}

// Exclude adds a rule that ignores a file or folder.
func (w Workspace) Exclude(name string) error { return w.setRules(Pattern(name)) }

// Excludes reports whether rules have the line that Exclude writes, for a path or a folder above it.
func Excludes(rules, name string) bool {
	rules = "\n" + strings.ReplaceAll(rules, "\r\n", "\n")
	for ; name != "."; name = path.Dir(name) {
		if strings.Contains(rules, "\n"+Pattern(name)+"\n") {
			return true
		}
	}
	return false
}

// Include adds the rules that bring a file or folder back into backups.
func (w Workspace) Include(name string, options WalkOptions) error {
	rules, err := w.rulesFor(name, options)
	if err != nil {
		return err
	}
	var lines []string
	closed := false
	for i, c := range name {
		// Git never looks inside an ignored folder, so it is opened, and all else in it ignored.
		if closed = closed || c == '/' && rules.match(name[:i], true).Ignored; closed && c == '/' {
			lines = append(lines, "!"+Pattern(name[:i])+"/", Pattern(name[:i])+"/*")
		}
	}
	lines = append(lines, "!"+Pattern(name))
	stat, _ := disk.Lstat(w.File(name))
	if stat.Mode.IsDir() {
		lines = append(lines, "!"+Pattern(name)+"/**/*.jsonl")
	}
	if err := w.setRules(lines...); err != nil {
		return err
	}
	if rules, err = w.rulesFor(name, options); err != nil {
		return err
	}
	if match := rules.match(name, stat.Mode.IsDir()); match.Ignored {
		return fault.Errorf("%s is still ignored, by line %d of %s", name, match.Line, match.Source).Fix("remove that line")
	}
	return nil
}

// rulesFor returns the rules in force in the folder that holds name.
func (w Workspace) rulesFor(name string, options WalkOptions) (*rules, error) {
	r, err := w.rootRules(options)
	for i, c := range name {
		if c == '/' && err == nil {
			r, err = r.with(w.Path, name[:i], path.Join(name[:i], IgnoreFile))
		}
	}
	return r, err
}

// Ignores reports whether the rules ignore a file.
func (w Workspace) Ignores(name string, options WalkOptions) bool {
	rules, err := w.rulesFor(name, options)
	return err == nil && rules.match(name, false).Ignored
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
