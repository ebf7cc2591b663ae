package backup

import (
	"fmt"
	"slices"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/workspace"
)

// Result is what a job did in one workspace. It feeds the text, the JSON and the journal alike.
type Result struct {
	Agent  string `json:"agent"`
	Path   string `json:"path"`
	Remote string `json:"remote"`
	Branch string `json:"branch"` // on the remote
	Commit string `json:"commit"`
	Pushed bool   `json:"pushed"` // the remote has confirmed that it has Commit

	Changes []FileChange         `json:"changes"`           // saved, or waiting to be
	Written []FileChange         `json:"written,omitempty"` // made to the live files
	Held    []Held               `json:"held"`
	Sealed  []string             `json:"sealed,omitempty"` // saved encrypted, in the vault
	LeftOut []workspace.Omission `json:"left_out"`
	Losses  []Loss               `json:"losses,omitempty"`

	Notices   []fault.Problem `json:"notices,omitempty"`
	Warnings  []fault.Problem `json:"warnings,omitempty"`   // these need the user
	PushError *fault.Problem  `json:"push_error,omitempty"` // saved here, but not on the remote
	Error     *fault.Problem  `json:"error,omitempty"`
}

// FileChange is a path that was added, modified or deleted.
type FileChange struct {
	Path string `json:"path"`
	Kind string `json:"kind"`
}

// The kinds of change.
const (
	Added    = "added"
	Modified = "modified"
	Deleted  = "deleted"
)

// Held is a file that is not ignored, and whose present content was not saved.
type Held struct {
	Path     string            `json:"path"`
	Reason   string            `json:"reason"`
	Remedy   string            `json:"remedy"`
	Findings []secrets.Finding `json:"findings,omitempty"`

	name string // Path, but with any secret in it unmasked
}

func newResult(w workspace.Workspace) *Result {
	return &Result{Agent: w.Agent, Path: w.Path, Changes: []FileChange{}, Held: []Held{}, LeftOut: []workspace.Omission{}}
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

func (r *Result) notice(message, remedy string) { r.Notices = addOnce(r.Notices, message, remedy) }
func (r *Result) warn(message, remedy string)   { r.Warnings = addOnce(r.Warnings, message, remedy) }

func addOnce(list []fault.Problem, message, remedy string) []fault.Problem {
	if problem := (fault.Problem{Message: message, Remedy: remedy}); !slices.Contains(list, problem) {
		return append(list, problem)
	}
	return list
}

func describe(changes []gitops.Change) []FileChange {
	described := make([]FileChange, len(changes))
	for i, change := range changes {
		described[i] = FileChange{change.Path, Modified}
		if !change.Old.Exists() {
			described[i].Kind = Added
		} else if !change.New.Exists() {
			described[i].Kind = Deleted
		}
	}
	return described
}

// Command spells an `openclaw ws` command for one workspace, for use in a remedy.
func Command(w workspace.Workspace, verb string, args ...string) string {
	line := "openclaw ws " + verb
	for _, arg := range args {
		line += " " + text.ShellQuote(arg)
	}
	if w.Unlisted {
		line += " --workspace " + text.ShellQuote(w.Path)
	} else if !w.Default {
		line += " --agent " + w.Agent
	}
	return "`" + line + "`"
}
