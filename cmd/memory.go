package cmd

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/history"
)

// memoryCommands write and read the daily notes.
type memoryCommands struct{ *app }

type notesDocument struct {
	Notes []workspace.Note `json:"notes"`
}

func (a memoryCommands) memoryCommand() *cobra.Command {
	return group("memory", "Write and read the daily notes", "openclaw ws memory add \"Prefers short answers\"",
		a.inWorkspace(help{
			use: "add [TEXT...]", short: "Append to today's note", long: "With no TEXT it reads stdin.", example: "openclaw ws memory add \"Prefers short answers\"",
		}, cobra.ArbitraryArgs, a.runRemember),
		a.inWorkspace(help{
			use: "show [DAY]", short: "Print the notes of a day, by default today", example: "openclaw ws memory show yesterday\nopenclaw ws memory show 2026-02-01",
		}, cobra.MaximumNArgs(1), a.runShowNotes),
		a.inWorkspace(help{use: "list", short: "List the daily notes", example: "openclaw ws memory list"}, cobra.NoArgs, a.runListNotes))
}

func (a memoryCommands) runRemember(ctx context.Context, w workspace.Workspace, args []string) error {
	entry := strings.Join(args, " ")
	isPiped := entry == "" && !a.machine.Host.Interactive
	if entry == "-" || isPiped {
		data, err := io.ReadAll(io.LimitReader(os.Stdin, disk.MaxSettingsSize+1))
		entry = text.Decode(data)
		if err != nil || len(data) > disk.MaxSettingsSize {
			return cmp.Or(err, fault.Errorf("the text is over the limit of %d MiB", disk.MaxSettingsSize>>20).Fix("save it as a file instead"))
		}
	}
	if strings.TrimSpace(entry) == "" {
		return misuse(fault.Errorf("there is no text to remember"))
	}
	if err := a.runtime.spareOnboarding(w); err != nil {
		return err
	}
	name, err := w.Remember(ctx, a.machine.Host.DataDir(), entry)
	if err == nil {
		a.ui.Emit(pathDocument{name})
		a.ui.Done("added to " + name)
	}
	return err
}

type pathDocument struct {
	Path string `json:"path"`
}

func (a memoryCommands) runShowNotes(_ context.Context, w workspace.Workspace, args []string) error {
	now, err := w.Now()
	if err != nil {
		return err
	}
	day, err := history.ParseTime(cmp.Or(first(args), "today"), now)
	if err != nil {
		return err
	}
	notes, err := w.NotesOf(day)
	if err != nil {
		return err
	}
	a.ui.Emit(notesDocument{notes})
	if len(notes) == 0 {
		a.ui.Notice("there is no note for "+day.Format("2006-01-02"), "`openclaw ws memory list` shows the days")
	}
	for _, note := range notes {
		fmt.Fprint(a.ui.Content(), text.Terminated(note.Content))
	}
	return nil
}

func (a memoryCommands) runListNotes(_ context.Context, w workspace.Workspace, _ []string) error {
	notes, err := w.Notes()
	if err != nil {
		return err
	}
	a.ui.Emit(notesDocument{notes})
	rows := make([][]string, len(notes))
	for i, note := range notes {
		rows[i] = []string{note.Date, note.Path, humanize.IBytes(uint64(note.Size))}
	}
	a.ui.Table([]string{"DATE", "NOTE", "SIZE"}, rows)
	return nil
}
