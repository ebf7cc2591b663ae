package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/text"
)

// Note is a daily memory file.
type Note struct {
	Path    string `json:"path"`
	Date    string `json:"date"`
	Size    int64  `json:"size"`
	Content string `json:"content,omitempty"`
}

// Notes lists the daily notes, oldest first, without their content.
func (w Workspace) Notes() ([]Note, error) {
	entries, err := disk.List(w.File(MemoryDir))
	if disk.Absent(err) {
		err = nil
	}
	notes := []Note{}
	for _, entry := range entries {
		name := MemoryDir + "/" + entry.Name
		date := entry.Name[:min(len(entry.Name), len(time.DateOnly))]
		if _, err := time.Parse(time.DateOnly, date); err == nil && isMarkdown(name) && !entry.Stat.Mode.IsDir() {
			notes = append(notes, Note{Path: name, Date: date, Size: entry.Stat.Size})
		}
	}
	slices.SortFunc(notes, func(a, b Note) int { return strings.Compare(a.Path[:len(a.Path)-3], b.Path[:len(b.Path)-3]) })
	return notes, err
}

// NotesOf reads the notes of the given days.
func (w Workspace) NotesOf(days ...time.Time) ([]Note, error) {
	notes, err := w.Notes()
	notes = slices.DeleteFunc(notes, func(note Note) bool {
		return !slices.ContainsFunc(days, func(day time.Time) bool { return day.Format(time.DateOnly) == note.Date })
	})
	for i := range notes {
		data, readErr := disk.ReadOptional(w.File(notes[i].Path))
		notes[i].Content, err = text.Decode(data), errors.Join(err, readErr)
	}
	return notes, err
}

// Remember appends a line to today's note, and returns the note's path.
func (w Workspace) Remember(ctx context.Context, lockDir, entry string) (string, error) {
	now, err := w.Now()
	if err != nil {
		return "", err
	}
	unlock, err := disk.Lock(ctx, filepath.Join(lockDir, "memory.lock"))
	if err != nil {
		return "", err
	}
	defer unlock()
	name := MemoryDir + "/" + now.Format(time.DateOnly) + ".md"
	old, err := disk.ReadOptional(w.File(name))
	if err != nil {
		return "", err
	}
	if err := disk.MakeDirs(w.File(MemoryDir), 0o700); err != nil {
		return "", err
	}
	content := text.Decode(old)
	entry = strings.TrimPrefix(strings.TrimSpace(strings.ReplaceAll(entry, "\r\n", "\n")), "- ")
	addition := "- " + now.Format("15:04") + " " + strings.ReplaceAll(entry, "\n", "\n  ") + "\n"
	if content == "" {
		addition = "# " + now.Format(time.DateOnly) + "\n\n" + addition
	} else if !strings.HasSuffix(content, "\n") {
		addition = "\n" + addition
	}
	// Appended, not rewritten, so that the agent's own writes are safe too.
	file, err := os.OpenFile(w.File(name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return "", err
	}
	disk.Adopt(file.Name())
	encoded := text.EncodeLike(old, strings.ReplaceAll(addition, "\n", text.Newline(content)))
	_, err = file.Write(encoded[len(text.EncodeLike(old, "")):])
	return name, errors.Join(err, disk.SyncClose(file), disk.SyncDir(w.File(MemoryDir)))
}
