package workspace

import (
	"os"
	"slices"
	"strings"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/templates"
)

// The files with a meaning of their own.
const (
	OnboardingFile = "BOOTSTRAP.md"
	MemoryFile     = "MEMORY.md"
	HeartbeatFile  = "HEARTBEAT.md"
	MemoryDir      = "memory"
	SkillsDir      = "skills"
)

// BootstrapFiles lists the files that make up an agent, in the order it is given them.
var BootstrapFiles = []string{"AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", OnboardingFile, MemoryFile, "TOOLS.md", HeartbeatFile, "BOOT.md"}

// PersonaFiles are those that every agent in use has, and keeps.
var PersonaFiles = []string{"AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", MemoryFile}

func template(lang, name string) string { return templates.Read("workspace/" + lang + "/" + name) }

// IsTemplate reports whether content is our default for the file, in any language.
func IsTemplate(name, content string) bool {
	return slices.ContainsFunc(templates.Languages, func(lang string) bool {
		return content != "" && strings.ReplaceAll(content, "\r\n", "\n") == template(lang, name)
	})
}

// IsEmpty reports whether the workspace is missing or holds no file of the user's.
func (w Workspace) IsEmpty() bool {
	entries, err := os.ReadDir(w.Path)
	if err != nil {
		return disk.Absent(err)
	}
	return !slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return entry.Name() != ".git" && entry.Name() != ".DS_Store" && !strings.HasPrefix(entry.Name(), disk.TempPrefix)
	})
}

// Scaffold says which default files to write.
type Scaffold struct {
	Lang string
	// BesideRuntime leaves onboarding to the OpenClaw runtime, which restarts it on seeing
	// BOOTSTRAP.md, and cancels it on seeing any memory.
	BesideRuntime bool
	// Replace, if set, is called before an edited file is put back to its default. Memory never is.
	Replace func(name string) error
}

// Scaffold writes the default files and folders, and returns the names of the files it wrote.
func (w Workspace) Scaffold(options Scaffold) ([]string, error) {
	onboarding := options.BesideRuntime && disk.Exists(w.File(OnboardingFile))
	if err := disk.MakeDirs(w.Path, 0o700); err != nil {
		return nil, err
	}
	written := []string{}
	for _, name := range BootstrapFiles {
		isRuntimes := options.BesideRuntime && name == OnboardingFile
		isBeingWritten := onboarding && IsPersona(name)
		if isRuntimes || isBeingWritten {
			continue
		}
		if disk.Exists(w.File(name)) {
			if options.Replace == nil || name == MemoryFile {
				continue
			}
			if old, _ := disk.ReadOptional(w.File(name)); text.Decode(old) == template(options.Lang, name) {
				continue
			}
			if err := options.Replace(name); err != nil {
				return written, err
			}
		}
		if err := disk.WriteFrom(w.File(name), 0o644, disk.Bytes([]byte(template(options.Lang, name)))); err != nil {
			return written, err
		}
		written = append(written, name)
	}
	for _, dir := range []string{MemoryDir, SkillsDir, "canvas"} {
		if !disk.Exists(w.File(dir)) && (dir != MemoryDir || !onboarding) {
			if err := disk.MakeDirs(w.File(dir), 0o755); err != nil {
				return written, err
			}
		}
	}
	return written, nil
}

// IsOnboarding reports whether the runtime has yet to seed the workspace, or to finish its first conversation.
func (w Workspace) IsOnboarding() bool {
	ritual, _ := disk.ReadOptional(w.File(OnboardingFile)) // unreadable is not pending
	hasRuntimeRitual := ritual != nil && !IsTemplate(OnboardingFile, string(ritual))
	return w.IsEmpty() || (hasRuntimeRitual && !disk.Exists(w.File(MemoryDir)))
}
