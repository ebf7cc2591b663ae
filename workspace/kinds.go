package workspace

import (
	"slices"
	"strings"
)

// SkillRoots are the folders from which the runtime loads skills.
var SkillRoots = []string{SkillsDir, ".agents/" + SkillsDir}

// IsBootstrap reports whether a path is one of the files that make up an agent.
func IsBootstrap(name string) bool { return slices.Contains(BootstrapFiles, name) }

// IsSkill reports whether a path is part of a skill.
func IsSkill(name string) bool {
	return slices.ContainsFunc(SkillRoots, func(root string) bool { return Within(name, root) })
}

// Within reports whether name is dir or lies inside it. Everything lies inside ".". dir may end in a slash.
func Within(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, strings.TrimSuffix(dir, "/"))
	return dir == "." || (ok && (rest == "" || rest[0] == '/'))
}
