package enrol

import (
	"path"
	"slices"
	"strings"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/backup"
	"openclaw-ws/openclaw/workspace/coverage"
	"openclaw-ws/openclaw/workspace/replica"
	"openclaw-ws/openclaw/workspace/report"
	"openclaw-ws/openclaw/workspace/snapshot"
	"openclaw-ws/openclaw/workspace/store"
	"openclaw-ws/openclaw/workspace/vault"
)

// nameWhatIsMissing lists all that came back stale, or not at all, by what each machine last said and by what the files show.
func (in *incomingWorkspace) nameWhatIsMissing(s *backup.Session, files gitops.Files) error {
	w, result := s.Store.Workspace, in.result
	for _, commit := range in.last {
		record := store.RecordOf(commit)
		for _, name := range record.Held {
			if !slices.Contains(result.NotBrought, name) && !wasSavedSince(s.Store.Repo, commit, files, name) {
				result.NotBrought = append(result.NotBrought, name)
				result.Held = append(result.Held, notBrought(name, record.Machine, files))
			}
		}
		for _, gap := range record.Gaps {
			agent, isAgent := strings.CutPrefix(gap.What, coverage.AgentPrefix)
			isHereNow := wasSavedSince(s.Store.Repo, commit, files, gap.What) || (isAgent && slices.Contains(in.branches, replica.AgentPrefix+agent))
			if !isHereNow && !slices.Contains(result.NotCovered, gap) {
				result.NotCovered = append(result.NotCovered, gap)
			}
		}
	}
	isAbsent := func(name string) bool { return !disk.Exists(w.File(name)) }
	result.NotCovered = slices.Concat(result.NotCovered,
		coverage.References(w, files, pointersIn(s, files), isAbsent), coverage.Locked(w, len(s.Vault.Locked(vault.Sealed(files)))))
	if result.NotCovered == nil {
		result.NotCovered = []report.Gap{}
	}
	if access := in.record.Access; access != "" && !w.Sandboxed {
		result.Notice(w.Agent+" was sandboxed on the old machine, with access "+access+", and is not here",
			"run `openclaw config set agents.defaults.sandbox true` and `openclaw config set agents."+w.Agent+".workspaceAccess "+text.ShellQuote(access)+"`")
	}
	if files.Find(workspace.OnboardingFile).Exists() {
		result.Notice(workspace.OnboardingFile+" came along, and may start the agent's onboarding again", "delete it if that is long done")
	}
	return nil
}

// wasSavedSince reports whether a file that a commit lacked altogether has been saved by a later one.
// One that it had may since have got another machine's lines, and still lack those that were held.
func wasSavedSince(repo *gitops.Repo, commit *gitops.Commit, files gitops.Files, name string) bool {
	for _, stored := range []string{name, workspace.SealedPath(name)} {
		if then, _ := repo.Lookup(commit.Tree, stored); then.Exists() { // damage has shown already
			return false
		}
	}
	return !workspace.IsNotes(name) && (files.Find(name).Exists() || files.Find(workspace.SealedPath(name)).Exists())
}

func notBrought(name, machine string, files gitops.Files) report.Held {
	state := "is missing here"
	if files.Find(name).Exists() || files.Find(workspace.SealedPath(name)).Exists() {
		state = "is out of date here"
	}
	return report.Held{Path: name, Reason: "it was held on " + machine + ", and " + state, Remedy: "if that machine is still there, copy the file from it"}
}

// pointersIn lists the files of which only an LFS pointer came.
func pointersIn(s *backup.Session, files gitops.Files) []string {
	w := s.Store.Workspace
	usesLFS := slices.ContainsFunc(files, func(file gitops.File) bool {
		if !strings.HasSuffix(file.Path, ".gitattributes") || path.Base(file.Path) != ".gitattributes" {
			return false
		}
		data, _ := disk.ReadOptional(w.File(file.Path)) // what cannot be read sets no filter
		return strings.Contains(string(data), "filter=lfs")
	})
	if !usesLFS {
		return nil
	}
	var pointers []string
	for _, file := range files {
		if file.IsFile() && snapshot.IsPointer(s.Store.Repo, file.Version) {
			pointers = append(pointers, file.Path)
		}
	}
	return pointers
}
