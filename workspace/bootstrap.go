package workspace

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/text"
)

// The runtime's own limits.
const (
	userFileLimit  = 4000
	largestLoaded  = 2 << 20
	headPercentage = 75
)

// retiredFiles are in the specification, but no part of what the runtime gives the agent.
var retiredFiles = []string{"TOOLS.md", HeartbeatFile, "BOOT.md"}

// Bootstrap is a file that the agent is given at the start of a session.
type Bootstrap struct {
	Name     string `json:"name"`
	Required bool   `json:"required"`
	Missing  bool   `json:"missing"`
	Retired  bool   `json:"retired,omitempty"` // the runtime no longer gives it to the agent, so it takes none of the total
	Chars    int    `json:"chars"`             // as the runtime counts: UTF-16 units, after trimming the end
	Limit    int    `json:"limit"`             // what it may take of the total
	Own      int    `json:"-"`                 // its limit if the total were no concern
	Problem  string `json:"problem,omitempty"`
	Content  string `json:"content,omitempty"` // cut to Limit
}

// Cut reports whether the agent gets only part of the file.
func (b Bootstrap) Cut() bool { return b.Chars > b.Limit }

// Bootstrap reads the required and optional files, and any other standard ones, in load order.
func (w Workspace) Bootstrap() []Bootstrap {
	listed := slices.Concat(w.Limits.Required, w.Limits.Optional)
	var files []Bootstrap
	left := w.Limits.Total
	for _, name := range slices.Concat(BootstrapFiles, listed) {
		file := Bootstrap{Name: name, Required: slices.Contains(w.Limits.Required, name), Own: w.Limits.PerFile}
		stat, err := disk.Lstat(w.File(name))
		file.Missing = disk.Absent(err)
		isRepeat := slices.ContainsFunc(files, func(b Bootstrap) bool { return b.Name == name })
		if isRepeat || (file.Missing && !slices.Contains(listed, name)) {
			continue
		}
		if name == "USER.md" {
			file.Own = min(file.Own, userFileLimit)
		}
		file.Retired = slices.Contains(retiredFiles, name) && !slices.Contains(listed, name)
		file.Limit = file.Own
		if !file.Retired {
			file.Limit = min(file.Own, left)
		}
		if !file.Missing {
			file.load(w.File(name), stat)
		}
		if !file.Retired {
			left -= min(file.Chars, file.Limit)
		}
		files = append(files, file)
	}
	return files
}

func (b *Bootstrap) load(path string, stat disk.Stat) {
	switch {
	case stat.Mode&fs.ModeSymlink != 0:
		b.Problem = "a symlink, which the runtime does not load"
	case stat.Links > 1:
		b.Problem = "a hard link, which the runtime does not load"
	case stat.Size > largestLoaded:
		b.Problem = "over 2 MiB, which the runtime does not load"
	}
	if b.Problem != "" {
		return
	}
	data, err := disk.ReadOptional(path)
	if err != nil {
		b.Problem = "unreadable: " + disk.Reason(err)
		return
	}
	b.Content = strings.TrimRightFunc(text.Decode(data), func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
	units := utf16.Encode([]rune(b.Content))
	b.Chars = len(units)
	if b.Cut() {
		marker := fmt.Sprintf("\n[...truncated; read %s for all %s chars...]\n", b.Name, text.Grouped(b.Chars))
		room := max(0, b.Limit-len(marker))
		head := room * headPercentage / 100
		b.Content = strings.TrimRight(string(utf16.Decode(units[:head])), "\ufffd") + marker +
			strings.TrimLeft(string(utf16.Decode(units[len(units)-(room-head):])), "\ufffd")
	}
}
