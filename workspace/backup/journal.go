package backup

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/replica"
	"openclaw-ws/openclaw/workspace/report"
	"openclaw-ws/openclaw/workspace/store"
)

const (
	journalFile = "openclaw/journal.json"
	chartDays   = 30
)

// journal remembers how runs went, and spares later ones some work. What is saved and pushed never depends on it.
type journal struct {
	replica.Knowledge
	LastError  *fault.Problem `json:"last_error,omitempty"`
	Losses     []report.Loss  `json:"losses,omitempty"`
	LastReread time.Time      `json:"last_reread"`
	// Doubted is set once a verify has found a change that no timestamp shows.
	Doubted bool `json:"doubted,omitempty"`
	// Recorded names what this machine's last commit said is in no backup.
	Recorded string `json:"recorded,omitempty"`
	// Days has the outcome of each day's last backup.
	Days map[string]Outcome `json:"days"`
	// Wiped is only read. It is moved to the repository's settings, which are durable.
	Wiped bool `json:"wiped,omitempty"`

	backedUp bool // this run was a backup, or tried to be
}

// Outcome is how a backup went.
type Outcome string

// The outcomes.
const (
	NoRun    Outcome = "none"
	Good     Outcome = "ok"
	NeedsYou Outcome = "attention"
	Failed   Outcome = "failed"
)

func readJournal(repo *gitops.Repo) *journal {
	saved, _ := disk.ReadJSON[journal](repo.Path(journalFile)) // a garbled one starts afresh
	if saved.Days == nil {
		saved.Days = map[string]Outcome{}
	}
	return &saved
}

// record writes the journal at the end of a run.
func (j *journal) record(repo *gitops.Repo, result *report.Result) {
	if j.backedUp {
		now, outcome := time.Now(), Good
		j.LastError = cmp.Or(result.Error, result.PushError)
		if j.LastError != nil {
			outcome = Failed
		} else if result.Problem() != nil {
			outcome = NeedsYou
		}
		j.Days[now.Format(time.DateOnly)] = outcome
		oldest := now.AddDate(0, 0, -chartDays).Format(time.DateOnly)
		maps.DeleteFunc(j.Days, func(day string, _ Outcome) bool { return day < oldest })
	}
	if err := disk.CacheJSON(repo.Path(journalFile), j); err != nil && result.Error == nil {
		result.Notice("the journal was not written: "+err.Error(), "")
	}
}

func (j *journal) chart() []Outcome {
	var days []Outcome
	for ago := chartDays - 1; ago >= 0; ago-- {
		days = append(days, cmp.Or(j.Days[time.Now().AddDate(0, 0, -ago).Format(time.DateOnly)], NoRun))
	}
	return days
}

func (j *journal) noteArrival(url string, tip gitops.Hash) {
	j.Knowledge = replica.Knowledge{Remote: url, Pushed: tip.String(), LastPush: time.Now()}
	j.LastReread, j.Recorded = time.Now(), recordDigest(store.Record{})
}

func (j *journal) forgetLosses(paths workspace.Selection) {
	j.Losses = slices.DeleteFunc(j.Losses, func(loss report.Loss) bool { return paths.Has(loss.Path) })
}

func recordDigest(record store.Record) string {
	return gitops.Short(gitops.HashBlob([]byte(record.Unsaved())))
}

// hasRecorded reports whether this machine's last commit already names all that is now in no backup. If not, a
// commit is needed even with no file changed: it is all that a migrate will know.
func (j *journal) hasRecorded(s *store.Store, tip gitops.Hash, record store.Record) bool {
	if tipCommit, err := s.Repo.Commit(tip); err == nil && store.MachineOf(tipCommit) != s.Machine() && j.Recorded == recordDigest(record) {
		return true
	}
	var last store.Record
	if commits, _ := store.LastCommits(s.Repo, tip, s.Machine()); len(commits) > 0 { // damage shows in the push
		last = store.RecordOf(commits[0])
	}
	// A record is masked as it is written, so the two are compared as they would be read.
	if last.Unsaved() == record.Unsaved() {
		return true
	}
	return last.Unsaved() == store.RecordOf(&gitops.Commit{Message: record.Message("", nil)}).Unsaved()
}
