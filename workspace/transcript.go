package workspace

import (
	"io"
	"path"
	"slices"
	"strings"

	"openclaw-ws/openclaw/internal/names"
	"openclaw-ws/openclaw/workspace/transcript"
)

// IsTranscript reports whether a file may be chat history that the user did not ask to back up.
func (w Workspace) IsTranscript(f File, content io.Reader) bool {
	name := names.Original(f.Path)
	subject := transcript.File{Path: name, Core: IsBootstrap(name) || w.IsMemory(name), InSkill: IsSkill(name), Doubtful: f.IfData}
	return f.Stat.Mode.IsRegular() && subject.Is(content) && !w.isAskedFor(f, name)
}

// isAskedFor reports whether the user included the file, or a folder above it. Including the
// agent's memory or skills as a whole is no request for the chats that have strayed there.
func (w Workspace) isAskedFor(f File, name string) bool {
	isRoot := func(dir string) bool { return dir == MemoryDir || slices.Contains(SkillRoots, dir) }
	if choice, _ := f.rules.choices.about(name); choice.includes {
		return !isRoot(choice.folderAbove(name))
	}
	// A line of .gitignore counts if it is about this path or about JSONL, and not a whitelist of a whole type.
	match := f.rules.match(name)
	if match.Negate && strings.Contains(match.Pattern, ".jsonl") {
		return true
	}
	for slash := ""; name != "." && !isRoot(name); name, slash = path.Dir(name), "/" {
		if match := f.rules.match(name + slash); match.Negate && !HasWildcard(match.Pattern) {
			return true
		}
		if strings.HasSuffix(name, ".jsonl") {
			break
		}
	}
	return false
}
