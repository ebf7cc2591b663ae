package workspace

import (
	"io"
	"path"
	"strings"

	"openclaw-ws/openclaw/workspace/transcript"
)

// IsTranscript reports whether a file may be chat history that the user did not ask to back up.
func (f File) IsTranscript(content io.Reader) bool {
	subject := transcript.File{Path: f.Path, Core: IsBootstrap(f.Path) || IsMemory(f.Path), InSkill: IsSkill(f.Path), Doubtful: f.IfData}
	return f.Stat.Mode.IsRegular() && subject.Is(content) && !f.isChosen()
}

// isChosen reports whether a "!" rule of the user's names the file or, unless it is JSONL, a folder above it.
func (f File) isChosen() bool {
	for name, isDir := f.Path, false; name != "."; name, isDir = path.Dir(name), true {
		match := f.rules.match(name, isDir)
		if match.Negate && match.Pattern != "!*/" {
			return true
		}
		if strings.HasSuffix(name, ".jsonl") {
			return false
		}
	}
	return false
}
