package store

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/workspace/report"
)

// Record is what the trailers of our commits say. They carry what migrate and log need, and so keep it out of the tree.
type Record struct {
	Machine, Home string
	Agent, Folder string
	SharedWith    []string // other agents in that folder
	Access        string   // of a sandboxed agent
	EmptyFolders  []string
	Held          []string
	Gaps          []report.Gap // what else the machine has that is in no backup
	Losses        []Flag
	RestoredFrom  string
}

// Flag is a loss that the guard pointed out.
type Flag struct {
	Path string
	Good string // the last commit before it
}

const (
	machineTrailer  = "Machine"
	homeTrailer     = "Home"
	agentTrailer    = "Agent"
	sharedTrailer   = "Shared-With"
	accessTrailer   = "Sandbox-Access"
	folderTrailer   = "Workspace"
	emptyTrailer    = "Empty-Folder"
	heldTrailer     = "Held"
	gapTrailer      = "Not-Covered"
	coreGapTrailer  = "Not-Covered-Core"
	lossTrailer     = "Lost-Lines"
	goodTrailer     = "Lost-Since"
	restoredTrailer = "Restored-From"

	gapSeparator = " -- "
	maxTrailers  = 10_000 // of each kind
	maxListed    = 20     // changes in a message
)

// IsOurs reports whether a backup made the commit, and not plain git.
func IsOurs(commit *gitops.Commit) bool { return MachineOf(commit) != "" }

// MachineOf returns the machine whose backup made a commit, or "".
func MachineOf(commit *gitops.Commit) string { return cmp.Or(trailers(commit, machineTrailer)...) }

// LossesOf lists the paths that the guard flagged in a commit.
func LossesOf(commit *gitops.Commit) []Flag {
	var flags []Flag
	good := trailers(commit, goodTrailer)
	for i, path := range trailers(commit, lossTrailer) {
		flag := Flag{Path: path, Good: gitops.Short(commit.Parent())}
		if i < len(good) {
			flag.Good = good[i]
		}
		flags = append(flags, flag)
	}
	return flags
}

// RecordOf reads a commit's trailers.
func RecordOf(commit *gitops.Commit) Record {
	one := func(key string) string { return cmp.Or(trailers(commit, key)...) }
	record := Record{
		Machine: one(machineTrailer), Home: one(homeTrailer), Agent: one(agentTrailer), Folder: one(folderTrailer),
		SharedWith: trailers(commit, sharedTrailer), Access: one(accessTrailer), EmptyFolders: trailers(commit, emptyTrailer),
		Held: trailers(commit, heldTrailer), Losses: LossesOf(commit), RestoredFrom: one(restoredTrailer),
	}
	for _, key := range []string{coreGapTrailer, gapTrailer} {
		for _, value := range trailers(commit, key) {
			what, reason, _ := strings.CutLast(value, gapSeparator)
			record.Gaps = append(record.Gaps, report.Gap{What: what, Reason: reason, Core: key == coreGapTrailer})
		}
	}
	return record
}

func trailers(commit *gitops.Commit, key string) []string {
	values := commit.Trailers(key)
	for i, value := range values {
		if unquoted, err := strconv.Unquote(value); err == nil && value[0] == '"' {
			values[i] = unquoted
		}
	}
	return values
}

// Unsaved spells the part of the record that names what is in no backup. Two that say the same are equal.
func (r Record) Unsaved() string {
	var core, others []string
	for _, gap := range r.Gaps {
		if gap.Core {
			core = append(core, gap.What+gapSeparator+gap.Reason)
		} else {
			others = append(others, gap.What+gapSeparator+gap.Reason)
		}
	}
	return trailerLines(heldTrailer, r.Held...) + trailerLines(coreGapTrailer, core...) + trailerLines(gapTrailer, others...)
}

func trailerLines(key string, values ...string) string {
	var out strings.Builder
	for _, value := range values[:min(len(values), maxTrailers)] {
		if value != "" {
			out.WriteString(key + ": " + OneLine(value) + "\n")
		}
	}
	return out.String()
}

// Message says what changed, under the user's own subject if there is one, and ends with the record.
func (r Record) Message(subject string, changes []report.Change) string {
	var out strings.Builder
	out.WriteString(cmp.Or(strings.TrimSpace(strings.ReplaceAll(subject, "\x00", "")), subjectFor(changes)) + "\n\n")
	for _, change := range changes[:min(len(changes), maxListed)] {
		fmt.Fprintf(&out, "%-8s %s\n", change.Kind, OneLine(change.Path))
	}
	if len(changes) > maxListed {
		fmt.Fprintf(&out, "and %s more\n", text.Grouped(len(changes)-maxListed))
	}
	if len(changes) > 0 {
		out.WriteString("\n")
	}
	out.WriteString(trailerLines(machineTrailer, r.Machine) + trailerLines(homeTrailer, r.Home))
	out.WriteString(trailerLines(agentTrailer, r.Agent) + trailerLines(sharedTrailer, r.SharedWith...))
	out.WriteString(trailerLines(accessTrailer, r.Access) + trailerLines(folderTrailer, r.Folder))
	out.WriteString(trailerLines(emptyTrailer, r.EmptyFolders...) + r.Unsaved())
	for _, flag := range r.Losses {
		out.WriteString(trailerLines(lossTrailer, flag.Path) + trailerLines(goodTrailer, flag.Good))
	}
	out.WriteString(trailerLines(restoredTrailer, r.RestoredFrom))
	return secrets.Mask("", out.String())
}

func subjectFor(changes []report.Change) string {
	switch len(changes) {
	case 0:
		return "Record what is not backed up"
	case 1:
		verbs := map[string]string{report.Added: "Add", report.Modified: "Update", report.Deleted: "Delete"}
		return verbs[changes[0].Kind] + " " + OneLine(changes[0].Path)
	}
	return "Back up " + report.Summary(changes)
}

// OneLine quotes a value that would otherwise break a line, or pass for a trailer.
func OneLine(value string) string {
	if quoted := strconv.Quote(value); quoted[1:len(quoted)-1] != strings.TrimSpace(value) {
		return quoted
	}
	return value
}
