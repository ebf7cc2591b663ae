package backup

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/host"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/secrets"
)

// The trailers of our commit messages. They carry what migrate and log need, and so keep it out of the tree.
const (
	machineTrailer = "Machine"
	agentTrailer   = "Agent"
	twinTrailer    = "Shared-With"
	accessTrailer  = "Sandbox-Access"
	folderTrailer  = "Workspace"
	homeTrailer    = "Home"
	emptyTrailer   = "Empty-Folder"
	heldTrailer    = "Held"
	lossTrailer    = "Lost-Lines"
	maxTrailers    = 100 // of each kind
)

func (j *job) commit(batch *gitops.Batch, s *survey, message string, parents ...gitops.Hash) (gitops.Hash, error) {
	tree, err := batch.AddTree(s.files, s.base)
	if err != nil {
		return gitops.Hash{}, err
	}
	if parents[0].IsZero() {
		parents = parents[1:]
	}
	return batch.AddCommit(gitops.Commit{
		Tree: tree, Parents: parents, When: time.Now(), Message: message,
		Author: cmp.Or(j.git.Get("user.name"), "openclaw"), Email: cmp.Or(j.git.Get("user.email"), "openclaw@localhost"),
	})
}

// message says what changed, under the user's own subject if there is one.
func (j *job) message(subject string, s *survey) string {
	var out strings.Builder
	changes := describe(s.changes)
	out.WriteString(cmp.Or(strings.TrimSpace(strings.ReplaceAll(subject, "\x00", "")), subjectFor(changes)) + "\n\n")
	const listed = 20
	for _, change := range changes[:min(len(changes), listed)] {
		fmt.Fprintf(&out, "%-8s %s\n", change.Kind, oneLine(change.Path))
	}
	if len(changes) > listed {
		fmt.Fprintf(&out, "and %s more\n", text.Grouped(len(changes)-listed))
	}
	out.WriteString("\n")
	count := map[string]int{}
	trailer := func(key, value string) {
		if count[key]++; count[key] <= maxTrailers {
			out.WriteString(key + ": " + oneLine(value) + "\n")
		}
	}
	trailer(machineTrailer, j.repo.Config.Get(machineKey))
	trailer(homeTrailer, j.Config.Home)
	if !j.ws.Unlisted {
		trailer(agentTrailer, j.ws.Agent)
		for _, twin := range j.Config.Workspaces() {
			if twin.Agent != j.ws.Agent && twin.Path == j.ws.Path {
				trailer(twinTrailer, twin.Agent)
			}
		}
		if j.ws.Sandboxed {
			trailer(accessTrailer, string(j.ws.Access))
		}
		trailer(folderTrailer, host.Abbreviate(j.Config.Home, j.ws.Path))
	}
	for _, dir := range s.emptyDirs {
		trailer(emptyTrailer, dir)
	}
	for _, held := range s.held {
		trailer(heldTrailer, held.Path)
	}
	for _, loss := range j.Losses {
		if loss.Good == gitops.Short(s.base.Commit) {
			trailer(lossTrailer, loss.Path)
		}
	}
	return secrets.Mask("", out.String())
}

func subjectFor(changes []FileChange) string {
	if len(changes) == 1 {
		verb := map[string]string{Added: "Add", Modified: "Update", Deleted: "Delete"}[changes[0].Kind]
		return verb + " " + oneLine(changes[0].Path)
	}
	return "Back up " + Summary(changes)
}

// Summary counts changes, as in "3 files (2 added, 1 deleted)".
func Summary(changes []FileChange) string {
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

// oneLine quotes a value that would otherwise break a line, or pass for a trailer.
func oneLine(value string) string {
	if quoted := strconv.Quote(value); quoted[1:len(quoted)-1] != strings.TrimSpace(value) {
		return quoted
	}
	return value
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

func trailer(commit *gitops.Commit, key string) string { return cmp.Or(trailers(commit, key)...) }
