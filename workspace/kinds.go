package workspace

import (
	"path"
	"slices"
	"strings"

	"openclaw-ws/openclaw/internal/names"
)

// SkillRoots are the folders from which the runtime loads skills.
var SkillRoots = []string{SkillsDir, ".agents/" + SkillsDir}

// IsBootstrap reports whether a path is one of the files that make up an agent.
func IsBootstrap(name string) bool { return slices.Contains(BootstrapFiles, name) }

// IsPersona reports whether a path is one of the files that every agent in use has, and keeps.
func IsPersona(name string) bool { return slices.Contains(PersonaFiles, name) }

// IsSkill reports whether a path is part of a skill.
func IsSkill(name string) bool {
	return slices.ContainsFunc(SkillRoots, func(root string) bool { return Within(name, root) })
}

// IsSkillFile reports whether a path is the file that defines a skill, in either layout.
func IsSkillFile(name string) bool {
	isFlat := slices.Contains(SkillRoots, path.Dir(name)) && isMarkdown(name)
	return isFlat || (IsSkill(name) && strings.EqualFold(path.Base(name), skillFile))
}

// IsOurs reports whether a path is part of the backup's own machinery.
func IsOurs(name string) bool {
	return name == PolicyFile || name == ChoicesFile || Within(name, VaultDir)
}

// MemoryRoots lists the folders, and any further files, that the runtime searches as memory.
func (w Workspace) MemoryRoots() []string { return append([]string{MemoryDir}, w.ExtraMemory...) }

// IsMemory reports whether the runtime treats a file as the agent's memory.
func (w Workspace) IsMemory(name string) bool {
	if !isMarkdown(name) || strings.Contains(name, "/.dreams/session-corpus/") {
		return false
	}
	if strings.EqualFold(name, MemoryFile) || strings.EqualFold(name, "DREAMS.md") || Within(name, MemoryDir) {
		return true
	}
	return slices.ContainsFunc(w.ExtraMemory, func(root string) bool { return Within(name, root) })
}

// IsCore reports whether the agent would not be itself without a file, or without what is in a folder.
func (w Workspace) IsCore(name string, isDir bool) bool {
	if !isDir {
		return IsBootstrap(name) || w.IsMemory(name) || IsSkillFile(name)
	}
	for _, root := range slices.Concat(w.MemoryRoots(), SkillRoots) {
		if Within(root, name) {
			return true
		}
	}
	isHidden := strings.HasPrefix(path.Base(name), ".")
	return !isHidden && (w.IsMemory(name+"/.md") || slices.Contains(SkillRoots, path.Dir(name)))
}

func isMarkdown(name string) bool { return strings.EqualFold(path.Ext(name), ".md") }

// IsNotes reports whether a file is a list of lines whose order matters little, so that two machines' additions can both be kept.
func IsNotes(name string) bool {
	extension := strings.ToLower(path.Ext(names.Original(name)))
	return slices.Contains([]string{".md", ".markdown", ".txt", ".jsonl", IgnoreFile, PolicyFile, ChoicesFile}, extension)
}

// Within reports whether name is dir or lies inside it. Everything lies inside ".". dir may end in a slash.
func Within(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, strings.TrimSuffix(dir, "/"))
	return dir == "." || (ok && (rest == "" || rest[0] == '/'))
}
