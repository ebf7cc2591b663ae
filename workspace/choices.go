package workspace

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/git-pkgs/gitignore"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/text"
)

// ChoicesFile holds what the user said with `ws include` and `ws exclude`. It is apart from
// .gitignore, which agents overwrite, and it wins over every other rule.
const ChoicesFile = ".openclaw-ignore"

const choicesHeader = "# Written by `openclaw ws include` and `exclude`. It travels with the backup, and wins over .gitignore.\n"

// choice is one line of the choices file.
type choice struct {
	rule     string // without its !
	includes bool
	matcher  *gitignore.Matcher
}

// Choices are the user's own decisions. A later one overrides an earlier, even below an excluded folder.
type Choices []choice

// ParseChoices reads the content of a choices file.
func ParseChoices(content string) Choices {
	var choices Choices
	for line := range strings.Lines(content) {
		rule, includes := strings.CutPrefix(strings.TrimRight(line, "\r\n"), "!")
		if rule != "" && rule[0] != '#' {
			choices = append(choices, choice{rule, includes, compile(rule, "")})
		}
	}
	return choices
}

// about returns the choice that counts for a file, or for a folder whose path ends in a slash.
func (c Choices) about(name string) (choice, bool) {
	var includes []choice
	for _, earlier := range slices.Backward(c) {
		switch {
		case !earlier.matcher.Match(name):
		case earlier.includes:
			includes = append(includes, earlier)
		case !slices.ContainsFunc(includes, func(later choice) bool { return later.lifts(earlier, name) }):
			return earlier, true
		}
	}
	if len(includes) == 0 {
		return choice{}, false
	}
	return includes[0], true
}

// lifts reports whether an include takes back an earlier exclusion of a path. A wider one does not:
// whoever includes a folder or a pattern has not changed their mind about one private file in it.
func (c choice) lifts(exclusion choice, name string) bool {
	if folder := c.folderAbove(name); folder != "" {
		return exclusion.matcher.Match(folder + "/")
	}
	return c.isPathOf(name) || !exclusion.isPathOf(name)
}

// isPathOf reports whether the choice spells out a path, or a folder above it.
func (c choice) isPathOf(name string) bool {
	return c.rule == Pattern(cmp.Or(c.folderAbove(name), strings.TrimSuffix(name, "/")))
}

// Excludes reports whether the user chose to leave a path out.
func (c Choices) Excludes(name string) bool {
	choice, made := c.about(name)
	return made && !choice.includes
}

// Includes reports whether the user chose to have a path.
func (c Choices) Includes(name string) bool {
	choice, _ := c.about(name)
	return choice.includes
}

// includesBelow reports whether a walk must enter a folder for the sake of something in it.
func (c Choices) includesBelow(dir string) bool {
	prefix := Pattern(dir) + "/"
	return slices.ContainsFunc(c, func(choice choice) bool { return choice.includes && strings.HasPrefix(choice.rule, prefix) })
}

// folderAbove returns the outermost folder above name that the choice takes in, or "" if it names the path itself.
func (c choice) folderAbove(name string) string {
	top := ""
	for dir := path.Dir(strings.TrimSuffix(name, "/")); dir != "." && c.matcher.Match(dir+"/"); dir = path.Dir(dir) {
		top = dir
	}
	return top
}

// Choose records that a target is to be backed up, or left out.
func (w Workspace) Choose(target Target, include bool, options WalkOptions) error {
	data, err := disk.ReadOptional(w.File(ChoicesFile))
	if err != nil {
		return err
	}
	content := cmp.Or(decodeRules(data), options.SavedChoices, choicesHeader)
	line := target.Rule()
	if include {
		line = "!" + line
	}
	return disk.WriteFile(w.File(ChoicesFile), []byte(withRules(content, line)), 0o644)
}

// withRules appends lines in place of any that say the same or the opposite.
func withRules(content string, lines ...string) string {
	kept := slices.DeleteFunc(slices.Collect(strings.Lines(content)), func(old string) bool {
		return slices.ContainsFunc(lines, func(line string) bool {
			return strings.TrimPrefix(line, "!") == strings.TrimPrefix(strings.TrimRight(old, "\r\n"), "!")
		})
	})
	newline := text.Newline(content)
	return text.Terminated(strings.Join(kept, "")) + strings.Join(lines, newline) + newline
}
