// Command manual writes what a release ships beside the binary, and the page of commands.
//
//	go run ./cmd/manual DIR    man pages, completions and licence notices
//	go run ./cmd/manual        docs/commands.md, on stdout
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"openclaw-ws/openclaw/cmd"
)

func main() {
	if len(os.Args) < 2 {
		fmt.Print(commandsPage())
	} else if err := writeExtras(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func writeExtras(dir string) error {
	openclaw, standalone := cmd.Trees()
	err := errors.Join(os.MkdirAll(dir+"/man", 0o755), os.MkdirAll(dir+"/completions", 0o755))
	openclaw.DisableAutoGenTag = true
	err = errors.Join(err, doc.GenManTree(openclaw, &doc.GenManHeader{Source: "openclaw", Manual: "OpenClaw workspace manager"}, dir+"/man"))
	for _, root := range []*cobra.Command{openclaw, standalone} {
		stem := filepath.Join(dir, "completions", root.Name())
		err = errors.Join(err, root.GenBashCompletionFileV2(stem+".bash", true), root.GenZshCompletionFile(stem+".zsh"),
			root.GenFishCompletionFile(stem+".fish", true), root.GenPowerShellCompletionFileWithDesc(stem+".ps1"))
	}
	text, noticesErr := notices()
	return errors.Join(err, noticesErr, os.WriteFile(dir+"/THIRD_PARTY_NOTICES", []byte(text), 0o644))
}

// notices gathers the licence of every module that is linked on any system.
func notices() (string, error) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	modules := []string{"Go\t" + strings.TrimSpace(string(root))}
	for _, system := range []string{"linux", "darwin", "windows"} {
		list := exec.Command("go", "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}\t{{.Dir}}{{end}}{{end}}", ".")
		list.Env = append(list.Environ(), "GOOS="+system, "CGO_ENABLED=0")
		out, listErr := list.Output()
		modules, err = append(modules, strings.Split(strings.TrimSpace(string(out)), "\n")...), errors.Join(err, listErr)
	}
	var all strings.Builder
	all.WriteString("The English word list of BIP-39, by Marek Palatinus, Pavol Rusnak, Aaron Voisine and Sean Bowe, is used under the MIT licence.\n")
	for _, module := range slices.Compact(slices.Sorted(slices.Values(modules))) {
		name, dir, _ := strings.Cut(module, "\t")
		entries, _ := os.ReadDir(dir)
		entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool {
			return e.IsDir() || !regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice)`).MatchString(e.Name())
		})
		if len(entries) == 0 {
			err = errors.Join(err, fmt.Errorf("%s has no licence file", name))
		}
		for _, entry := range entries {
			text, readErr := os.ReadFile(filepath.Join(dir, entry.Name()))
			fmt.Fprintf(&all, "\n===== %s: %s =====\n\n%s", name, entry.Name(), text)
			err = errors.Join(err, readErr)
		}
	}
	return all.String(), err
}

func commandsPage() string {
	root, _ := cmd.Trees()
	var page strings.Builder
	page.WriteString("# Commands\n\n<!-- Generated with `go run ./cmd/manual > docs/commands.md`. -->\n\n" +
		"Every command takes `--json`, `--quiet` and `--profile NAME`. Those under `ws` also take `--workspace DIR` or `--agent ID`.\n" +
		"[Scripting](scripting.md) has the exit codes and JSON fields.\n")
	var describe func(*cobra.Command)
	describe = func(c *cobra.Command) {
		if !c.HasSubCommands() {
			fmt.Fprintf(&page, "\n## %s\n\n%s\n\n```\n%s\n", strings.TrimPrefix(c.CommandPath(), "openclaw "), prose(c.Long), strings.TrimSuffix(c.UseLine(), " [flags]"))
			fmt.Fprintf(&page, "%s\nExample:\n%s\n```\n", c.LocalFlags().FlagUsages(), c.Example)
		} else if _, more, _ := strings.Cut(c.Long, "\n\n"); more != "" && c.Name() != "config" { // config get repeats its keys
			fmt.Fprintf(&page, "\n## %s\n\n%s\n", strings.TrimPrefix(c.CommandPath(), "openclaw "), c.Long)
		}
		for _, sub := range c.Commands() {
			describe(sub)
		}
	}
	describe(root)
	return page.String()
}

// prose keeps an indented list in a help text from being run together as Markdown.
func prose(help string) string {
	return regexp.MustCompile(`(?m)(^  .*\n)+`).ReplaceAllString(help, "```\n$0```\n")
}
