package cmd

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"openclaw-ws/openclaw/cmd/ui"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/audit"
)

// scanCommands find secrets.
type scanCommands struct{ *app }

type scanOptions struct{ staged, history bool }

func (a scanCommands) scanCommand() *cobra.Command {
	var o scanOptions
	c := a.inWorkspace(help{
		use: "scan [PATH...]", short: "Find secrets",
		long: `With no PATH it scans what a backup would take. A PATH may be any file or folder, and is
scanned whole, ignored files too. The exit code is 3 if anything is found. No secret is printed.`,
		example: "openclaw ws scan\nopenclaw ws scan ~/notes\nopenclaw ws scan --history",
	}, cobra.ArbitraryArgs, func(ctx context.Context, w workspace.Workspace, paths []string) error {
		scan, err := a.scan(ctx, w, paths, o)
		if err != nil {
			return err
		}
		return a.reportScan(w, scan, o)
	})
	c.ValidArgsFunction = nil
	c.Flags().BoolVar(&o.staged, "staged", false, "scan what git commit would record")
	c.Flags().BoolVar(&o.history, "history", false, "scan every commit, and say what has reached a remote")
	return c
}

func (a scanCommands) scan(ctx context.Context, w workspace.Workspace, paths []string, o scanOptions) (*audit.Scan, error) {
	switch {
	case o.staged && o.history, len(paths) > 0 && (o.staged || o.history):
		return nil, misuse(errors.New("give only one of PATH, --staged and --history"))
	case o.staged:
		return audit.Staged(ctx, a.machine, w, a.machine.Host.Getenv("GIT_INDEX_FILE"))
	case o.history:
		return audit.History(ctx, a.machine, w)
	case len(paths) > 0:
		return audit.Paths(ctx, a.machine, w, paths)
	}
	return audit.Workspace(ctx, a.machine, w)
}

func (a scanCommands) reportScan(w workspace.Workspace, scan *audit.Scan, o scanOptions) error {
	a.ui.Emit(scan)
	for _, f := range scan.Findings {
		line := []ui.Span{ui.Bold.Of(f.Place()), ui.Plain.Of("  " + f.Rule + "  "), ui.Dim.Of(f.Fingerprint)}
		if f.Pushed != nil && *f.Pushed {
			line = append(line, ui.Red.Of("  in "+f.Commit[:10]+", already pushed to the remote: rotate it"))
		} else if f.Pushed != nil {
			line = append(line, ui.Plain.Of("  in "+f.Commit[:10]+", only on this machine"))
		}
		a.ui.Important(line...)
	}
	for _, unread := range scan.Unread {
		a.ui.Attention(unread.Path+" was not scanned: "+unread.Reason, "")
	}
	switch {
	case len(scan.Findings) > 0 && o.history:
		a.ui.Attention(text.Count(len(scan.Findings), "finding"), "replace each key that was pushed with a new one; backups never push the others; for a false alarm, "+w.Command("secrets allow FINGERPRINT"))
	case len(scan.Findings) > 0:
		a.ui.Attention(text.Count(len(scan.Findings), "finding"), "remove each, or use "+w.Command("secrets move FINGERPRINT")+
			"; for a false alarm, "+w.Command("secrets allow FINGERPRINT"))
	case len(scan.Unread) > 0:
	case o.staged || o.history:
		a.ui.Done("no secrets found")
		return nil
	default:
		a.ui.Done("no secrets found in " + text.Count(scan.Files, "file"))
		return nil
	}
	return exitAttention
}
