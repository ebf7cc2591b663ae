// Package report is what a job says of itself. It feeds the text and the JSON alike; no step reads it to decide anything.
package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/workspace"
)

// Result is what a job did in one workspace.
type Result struct {
	Agent  string `json:"agent"`
	Path   string `json:"path"`
	Remote string `json:"remote"`
	Branch string `json:"branch"` // on the remote
	Commit string `json:"commit"`
	Pushed bool   `json:"pushed"` // the remote has confirmed that it has Commit

	Changes    []Change             `json:"changes"`           // saved, or waiting to be
	Written    []Change             `json:"written,omitempty"` // made to the live files
	Held       []Held               `json:"held"`
	Sealed     []string             `json:"sealed,omitempty"` // saved encrypted, in the vault
	LeftOut    []workspace.Omission `json:"left_out"`
	NotCovered []Gap                `json:"not_covered"`
	Losses     []Loss               `json:"losses,omitempty"`

	Notes
	PushError *fault.Problem `json:"push_error,omitempty"` // saved here, but not on the remote
	Error     *fault.Problem `json:"error,omitempty"`
}

// New starts the result of a job.
func New(w workspace.Workspace) *Result {
	return &Result{Agent: w.Agent, Path: w.Path, Changes: []Change{}, Held: []Held{}, LeftOut: []workspace.Omission{}, NotCovered: []Gap{}}
}

// Failed returns the result of a job that could not start.
func Failed(w workspace.Workspace, err error) *Result {
	result := New(w)
	result.Error = fault.Describe(err)
	return result
}

// Problem returns the gravest thing that needs the user, or nil.
func (r *Result) Problem() *fault.Problem {
	switch {
	case r.Error != nil:
		return r.Error
	case r.PushError != nil:
		return r.PushError
	case len(r.Warnings) > 0:
		return &r.Warnings[0]
	case len(r.Held) > 0:
		first := r.Held[0]
		return &fault.Problem{Message: fmt.Sprintf("%s held back; %s: %s", text.Count(len(r.Held), "file"), first.Path, first.Reason), Remedy: first.Remedy}
	}
	return nil
}

// CoreGap returns the first part of the agent's core that is in no backup, or nil.
func (r *Result) CoreGap() *Gap {
	if i := slices.IndexFunc(r.NotCovered, func(gap Gap) bool { return gap.Core }); i >= 0 {
		return &r.NotCovered[i]
	}
	return nil
}

// Notes are what a step has to tell the user besides its value.
type Notes struct {
	Notices  []fault.Problem `json:"notices,omitempty"`
	Warnings []fault.Problem `json:"warnings,omitempty"` // these need the user
}

// Notice adds something that is good to know.
func (n *Notes) Notice(message, remedy string) { n.Notices = addOnce(n.Notices, message, remedy) }

// Warn adds something that needs the user.
func (n *Notes) Warn(message, remedy string) { n.Warnings = addOnce(n.Warnings, message, remedy) }

// Add takes over another step's notes.
func (n *Notes) Add(other Notes) {
	for _, notice := range other.Notices {
		n.Notice(notice.Message, notice.Remedy)
	}
	for _, warning := range other.Warnings {
		n.Warn(warning.Message, warning.Remedy)
	}
}

func addOnce(list []fault.Problem, message, remedy string) []fault.Problem {
	if problem := (fault.Problem{Message: message, Remedy: remedy}); !slices.Contains(list, problem) {
		return append(list, problem)
	}
	return list
}

// Held is a file that is not ignored, and whose present content was not saved.
type Held struct {
	Path     string            `json:"path"`
	Reason   string            `json:"reason"`
	Remedy   string            `json:"remedy"`
	Findings []secrets.Finding `json:"findings,omitempty"`
}

// Gap is something that a migrate would not bring back.
type Gap struct {
	What   string `json:"what"`
	Reason string `json:"reason"`
	Remedy string `json:"remedy,omitempty"`
	// Core marks a bootstrap file, memory, a skill or a whole agent that the user has not chosen to leave out.
	Core bool `json:"core,omitempty"`
}

// Problem is the gap as something that needs the user.
func (g Gap) Problem() fault.Problem {
	return fault.Problem{Message: g.What + " is not backed up: " + g.Reason, Remedy: g.Remedy}
}

// Loss is a file that lost most of its lines, or a folder that lost many files at once.
type Loss struct {
	Path    string    `json:"path"`
	Lost    int       `json:"lost_lines"`
	Lines   int       `json:"lines"`
	Files   int       `json:"files,omitempty"` // of a folder
	Good    string    `json:"good_commit"`     // the last one before the loss
	When    time.Time `json:"when"`
	Restore string    `json:"restore"` // the command that undoes it
}

func (l Loss) String() string {
	if l.Files > 0 {
		return fmt.Sprintf("%s lost the content of %s", l.Path, text.Count(l.Files, "file"))
	}
	return fmt.Sprintf("%s lost %d of its %s", l.Path, l.Lost, text.Count(l.Lines, "line"))
}

// Change is a path that was added, modified or deleted.
type Change struct {
	Path string `json:"path"`
	Kind string `json:"kind"`
}

// The kinds of change.
const (
	Added    = "added"
	Modified = "modified"
	Deleted  = "deleted"
)

// Describe says what kind each change is.
func Describe(changes ...gitops.Change) []Change {
	described := make([]Change, len(changes))
	for i, change := range changes {
		switch {
		case !change.Old.Exists():
			described[i] = Change{change.Path, Added}
		case !change.New.Exists():
			described[i] = Change{change.Path, Deleted}
		default:
			described[i] = Change{change.Path, Modified}
		}
	}
	return described
}

// Summary counts changes, as in "3 files (2 added, 1 deleted)".
func Summary(changes []Change) string {
	count := map[string]int{}
	for _, change := range changes {
		count[change.Kind]++
	}
	var parts []string
	for _, kind := range []string{Added, Modified, Deleted} {
		if count[kind] > 0 {
			parts = append(parts, text.Grouped(count[kind])+" "+kind)
		}
	}
	return strings.TrimSuffix(text.Count(len(changes), "file")+" ("+strings.Join(parts, ", ")+")", " ()")
}
