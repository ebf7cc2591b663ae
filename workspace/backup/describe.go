package backup

import (
	"slices"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/coverage"
	"openclaw-ws/openclaw/workspace/report"
	"openclaw-ws/openclaw/workspace/snapshot"
	"openclaw-ws/openclaw/workspace/vault"
)

// gaps is what a migrate would not bring back.
type gaps struct {
	recorded []report.Gap // those that a commit has to name, because nothing else in it shows them
	all      []report.Gap
}

func (s *Session) findGaps(live *snapshot.Snapshot) gaps {
	w := s.Store.Workspace
	address, _ := s.Replica.Address() // the push reports what is wrong
	recorded := slices.Concat(coverage.Agents(s.Machine, w), coverage.Unsaved(w, live, s.Store.Ledger().Moved))
	return gaps{recorded, slices.Concat(
		recorded,
		coverage.References(w, live.Files, live.Pointers, live.IsLeftOut),
		coverage.Surroundings(s.Machine, w, address, len(s.Vault.Locked(vault.Sealed(live.Files)))),
	)}
}

// describe puts the state of the workspace in the result.
func (s *Session) describe(from start, judged judgement, gaps gaps) {
	w := s.Store.Workspace
	live := judged.snapshot
	result := s.Result
	result.Held, result.LeftOut = live.HeldFiles(), live.LeftOutFiles()
	result.Sealed, result.NotCovered = live.Sealed.Paths(), append([]report.Gap{}, gaps.all...)
	if !from.branch.Old.IsZero() {
		result.Commit = from.branch.Old.String()
	}
	s.condition = report.Notes{}
	if judged.wipe != "" {
		s.condition.Warn("the workspace looks emptied or reset ("+judged.wipe+"); the backup keeps the good versions, and new work is still saved",
			"bring them back with "+w.Command("restore")+"; if you meant it, run "+w.Command("backup --accept-loss"))
	} else {
		s.condition.Add(live.Notes)
	}
	for _, gap := range gaps.all {
		isVital := gap.What == workspace.MemoryDir || workspace.IsBootstrap(gap.What) || w.IsMemory(gap.What)
		if isVital && live.Files.Find(gap.What).Mode == gitops.Symlink {
			s.condition.Warn(gap.What+" is a link out of the workspace, so its content is not backed up", gap.Remedy)
		}
	}
	if last := s.Store.Ledger().Verified; last.Problem != nil && last.Remote == result.Remote {
		s.condition.Warn("the last verify failed: "+last.Problem.Message, last.Problem.Remedy)
	}
}

// preview adds what a backup would do.
func (s *Session) preview(from start, judged judgement) Saved {
	if from.tainted != nil {
		s.condition.Warn(from.tainted.Describe()+", so it will not be pushed", s.Store.Workspace.Command("backup")+" sets it aside and pushes the clean present state")
	}
	s.Result.Changes, s.Result.Losses = report.Describe(judged.changes...), judged.losses
	s.journal.Losses = judged.flagged
	return Saved{Tip: from.branch.Old, Snapshot: judged.snapshot, Wiped: judged.wipe != ""}
}
