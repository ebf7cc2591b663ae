package cmd

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/workspace"
)

func init() { cobra.EnableCommandSorting = false }

// help is what a command says of itself.
type help struct {
	use, short, long, example string
}

func (h help) command() *cobra.Command {
	return &cobra.Command{
		Use: h.use, Short: h.short, Long: strings.TrimSpace(h.short + ".\n\n" + h.long),
		Example: "  " + strings.ReplaceAll(h.example, "\n", "\n  "), ValidArgsFunction: cobra.NoFileCompletions,
	}
}

// group returns a command that only holds others. An unknown one is wrong usage, where cobra would print help and succeed.
func group(use, short, example string, commands ...*cobra.Command) *cobra.Command {
	c := help{use: use, short: short, example: example}.command()
	c.AddCommand(commands...)
	c.Args = cobra.ArbitraryArgs
	c.SuggestionsMinimumDistance, c.DisableFlagsInUseLine = 2, true
	c.RunE = func(c *cobra.Command, args []string) error {
		if json, _ := c.Flags().GetBool("json"); len(args) == 0 && json {
			return fmt.Errorf("%s needs a command", c.CommandPath())
		} else if len(args) == 0 {
			return c.Help()
		}
		problem := fault.Errorf("%s has no command %q", c.CommandPath(), args[0])
		if similar := c.SuggestionsFor(args[0]); len(similar) > 0 {
			return problem.Fix("did you mean `%s %s`?", c.CommandPath(), similar[0])
		}
		return problem
	}
	return c
}

// notAFlag goes before an argument that would be taken for a flag. No argument can hold it by itself.
const notAFlag = "\x00"

// protectBullets lets text such as "- buy milk" or "-5 degrees" be an argument, since no flag looks like that.
func protectBullets(args []string) []string {
	protected := slices.Clone(args)
	line := " " + strings.Join(args, " ") + " "
	takesText := strings.Contains(line, " memory add ") || strings.Contains(line, " file write ")
	for i, arg := range args {
		name, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		isFlag := strings.Trim(name, "abcdefghijklmnopqrstuvwxyz-") == ""
		if takesText && strings.HasPrefix(arg, "-") && !isFlag {
			protected[i] = notAFlag + arg
		}
	}
	return protected
}

// leaf returns a command that runs with the configuration loaded.
func (a *app) leaf(h help, args cobra.PositionalArgs, run func(ctx context.Context, args []string) error) *cobra.Command {
	c := h.command()
	c.Args = func(c *cobra.Command, given []string) error {
		if err := args(c, given); err != nil {
			return fault.Errorf("wrong arguments: %w", err).Fix("usage: %s", c.UseLine())
		}
		return nil
	}
	c.RunE = func(c *cobra.Command, args []string) error {
		a.started = true
		if err := a.load(); err != nil {
			return err
		}
		for i := range args {
			args[i] = strings.TrimPrefix(args[i], notAFlag)
		}
		return run(c.Context(), args)
	}
	return c
}

// inWorkspace returns a command that works on one workspace: the chosen one, the one that holds the current folder, or the default agent's.
func (a *app) inWorkspace(h help, args cobra.PositionalArgs, run func(ctx context.Context, w workspace.Workspace, args []string) error) *cobra.Command {
	return a.leaf(h, args, func(ctx context.Context, args []string) error {
		w, err := a.selector.one()
		if err != nil {
			return err
		}
		return run(ctx, w, args)
	})
}

func (a *app) selectorFlags(c *cobra.Command) {
	c.PersistentFlags().StringVar(&a.selector.dir, "workspace", "", "work on the workspace in `DIR`")
	c.PersistentFlags().StringVar(&a.selector.agent, "agent", "", "work on the workspace of agent `ID`")
	_ = c.MarkPersistentFlagDirname("workspace") // fails only for an unknown flag
	_ = c.RegisterFlagCompletionFunc("agent", a.complete(func(workspace.Workspace) (ids []string) {
		for _, w := range a.machine.Config.Workspaces() {
			ids = append(ids, w.Agent)
		}
		return ids
	}))
}

// complete offers those of a workspace's candidates that fit what has been typed.
func (a *app) complete(candidates func(workspace.Workspace) []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) (fitting []string, _ cobra.ShellCompDirective) {
		if a.load() != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		w, _ := a.selector.one() // an unknown agent has no candidates
		for _, candidate := range candidates(w) {
			if strings.HasPrefix(candidate, typed) {
				fitting = append(fitting, candidate)
			}
		}
		return fitting, cobra.ShellCompDirectiveNoFileComp
	}
}

// plainSwitch hides that a flag is a boolean, for which pflag's help would add [=true|false].
type plainSwitch struct{ pflag.Value }

// showSwitchesPlainly keeps the help of a command, and of all below it, to the flags' names.
func showSwitchesPlainly(c *cobra.Command) {
	for _, flags := range []*pflag.FlagSet{c.LocalFlags(), c.InheritedFlags()} {
		flags.VisitAll(func(flag *pflag.Flag) {
			if flag.Value.Type() == "bool" {
				flag.Value = plainSwitch{flag.Value}
			}
		})
	}
	for _, below := range c.Commands() {
		showSwitchesPlainly(below)
	}
}
