package cmd

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"openclaw-ws/openclaw/cmd/ui"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/choice"
	"openclaw-ws/openclaw/workspace/recovery"
)

// vaultCommands turn the vault on, and open it.
type vaultCommands struct{ *app }

func (a vaultCommands) vaultCommand() *cobra.Command {
	return group("vault", "Back up the files that hold secrets, encrypted", "openclaw ws vault enable",
		a.inWorkspace(help{
			use: "enable", short: "Turn the vault on, and print the recovery key once",
			long:    "From then on, files that are held back for a secret, and ignored credential files such as\n.env, are encrypted with age and saved in the same repository.",
			example: "openclaw ws vault enable",
		}, cobra.NoArgs, a.runVaultEnable),
		a.inWorkspace(help{
			use: "unlock", short: "Decrypt the vault's files into the workspace",
			long: "The key comes from OPENCLAW_WS_VAULT_KEY, the keyring or a prompt.", example: "openclaw ws vault unlock",
		}, cobra.NoArgs, func(ctx context.Context, w workspace.Workspace, _ []string) error {
			r := recovery.Unlock(ctx, a.machine, w)
			a.print.changes(r.Written, 0)
			return a.print.conclude(r, "the vault is unlocked; "+text.Count(len(r.Written), "file")+" written")
		}),
		a.inWorkspace(help{use: "status", short: "Show what the vault holds", example: "openclaw ws vault status"}, cobra.NoArgs, a.runVaultStatus))
}

func (a vaultCommands) runVaultEnable(ctx context.Context, w workspace.Workspace, _ []string) error {
	vault, err := choice.EnableVault(ctx, a.machine, w)
	a.print.showVaultKey(vault)
	if err != nil {
		return err
	}
	a.ui.Emit(vault)
	if vault.Key == "" {
		a.ui.Done("the vault is on, with the key that you already have")
	}
	a.ui.Notice("the next backup seals the files", "run "+w.Command("backup"))
	return nil
}

func (p reporter) showVaultKey(vault choice.Vault) {
	if vault.Key == "" {
		return
	}
	p.ui.Done("the vault is on. This is its recovery key, which is shown only once:")
	p.ui.Important(ui.Plain.Of("    "), ui.Bold.Of(vault.Key))
	if vault.HasKey {
		p.ui.Text("  It is in this machine's keyring too. Keep a copy elsewhere: without it, nobody can open the vault.")
	} else {
		p.ui.Important(ui.Plain.Of("  There is no keyring here, so this is the only copy. Store it now: without it, nobody can open the vault."))
	}
}

func (a vaultCommands) runVaultStatus(_ context.Context, w workspace.Workspace, _ []string) error {
	vault, err := choice.VaultOf(a.machine, w)
	if err != nil {
		return err
	}
	a.ui.Emit(vault)
	if !vault.Enabled {
		a.ui.Advice("the vault is off; " + w.Command("vault enable") + " turns it on")
		return nil
	}
	a.ui.Done("the vault is on, and holds " + text.Count(len(vault.Files), "file"))
	a.print.field("Recipient", ui.Plain.Of(vault.Recipient))
	if vault.HasKey {
		a.print.field("Key", ui.Plain.Of("on this machine"))
	} else {
		a.print.field("Key", ui.Plain.Of("not on this machine; backups do not need it"))
	}
	for _, name := range vault.Files {
		state := "Sealed"
		if slices.Contains(vault.Locked, name) {
			state = "Locked"
		}
		a.print.field(state, ui.Plain.Of(name))
	}
	if len(vault.Locked) > 0 {
		a.ui.Notice("locked files have not been opened on this machine", "run "+w.Command("vault unlock"))
	}
	return nil
}
