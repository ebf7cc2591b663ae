package cmd

import (
	"cmp"
	"context"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"openclaw-ws/openclaw/cmd/ui"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/host"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/archive"
	"openclaw-ws/openclaw/workspace/recovery"
	"openclaw-ws/openclaw/workspace/report"
)

// archiveCommands make and unpack archives.
type archiveCommands struct{ *app }

func (a archiveCommands) archiveCommand() *cobra.Command {
	var output, maxSize string
	var encrypt bool
	create := a.inWorkspace(help{
		use: "create", short: "Write the workspace to a tar.gz",
		long:    "It follows a backup's ignore rules and scan, and never replaces a file. With --encrypt it is\nsealed to the vault's key with age, and includes the files that hold secrets.",
		example: "openclaw ws archive create\nopenclaw ws archive create --encrypt -o /mnt/usb/agent.tar.gz.age",
	}, cobra.NoArgs, func(ctx context.Context, w workspace.Workspace, _ []string) error {
		return a.runArchive(ctx, w, output, encrypt)
	})
	create.Flags().StringVarP(&output, "output", "o", "", "write to `FILE` (default workspace-backup-YYYYMMDD.tar.gz)")
	create.Flags().BoolVar(&encrypt, "encrypt", false, "encrypt it, and include the files with secrets")

	restore := a.inWorkspace(help{
		use: "restore FILE", short: "Replace the workspace with an archive's content",
		long: "What is there is set aside. Archives made with plain tar -czf are read too.", example: "openclaw ws archive restore workspace-backup-20260201.tar.gz",
	}, cobra.ExactArgs(1), func(ctx context.Context, w workspace.Workspace, args []string) error {
		return a.runUnpack(ctx, w, args[0], maxSize)
	})
	restore.ValidArgsFunction = nil
	restore.Flags().StringVar(&maxSize, "max-size", humanize.IBytes(archive.DefaultMaxSize), "refuse an archive that unpacks to more than `SIZE`")
	return group("archive", "Make or restore a manual tar.gz backup", "openclaw ws archive create", create, restore)
}

func (a archiveCommands) runArchive(ctx context.Context, w workspace.Workspace, output string, encrypt bool) error {
	suffix := ".tar.gz"
	if encrypt {
		suffix += ".age"
	}
	usual := disk.Unused("workspace-backup-"+time.Now().Format("20060102"), suffix)
	made, err := recovery.CreateArchive(ctx, a.machine, w, host.Expand(a.machine.Host.Home, cmp.Or(output, usual)), encrypt)
	if err != nil {
		return err
	}
	a.ui.Emit(made)
	a.ui.Done("wrote " + text.Count(made.Files, "file") + " to " + made.File)
	a.print.held(made.Held)
	return outcome(&report.Result{Held: made.Held})
}

func (a archiveCommands) runUnpack(ctx context.Context, w workspace.Workspace, file, maxSize string) error {
	limit, err := humanize.ParseBytes(maxSize)
	if err != nil {
		return misuse(fault.Errorf("%q is not a size", maxSize).Fix("write it as 10GiB"))
	}
	restored, err := recovery.RestoreArchive(ctx, a.machine, w, host.Expand(a.machine.Host.Home, file), int64(min(limit, 1<<62)))
	if err != nil {
		return err
	}
	a.ui.Emit(restored)
	a.ui.Done(text.Count(restored.Files, "file") + " restored to " + w.Path)
	if restored.SetAside != "" {
		a.ui.Important(ui.Plain.Of("  What was there has been set aside in " + restored.SetAside))
	}
	if len(restored.Lacking) > 0 {
		a.ui.Important(ui.Plain.Of("  Not in the archive, and so only there: " + text.SomeOf(restored.Lacking)))
	}
	return nil
}
