package backup

import (
	"maps"
	"time"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
)

const (
	journalFile = "openclaw/journal.json"
	chartDays   = 30
)

// journal remembers how runs went. Losing it is harmless, because refs are the truth.
type journal struct {
	Remote        string         `json:"remote"` // what the next three are about
	Pushed        string         `json:"pushed"`
	LastPush      time.Time      `json:"last_push"`
	KnownPrivate  time.Time      `json:"known_private"`
	LastError     *fault.Problem `json:"last_error,omitempty"`
	VerifyProblem *fault.Problem `json:"verify_problem,omitempty"`
	Wiped         bool           `json:"wiped,omitempty"`
	Losses        []Loss         `json:"losses,omitempty"`
	// Days has the outcome of each day's last backup.
	Days map[string]Outcome `json:"days"`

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

func readJournal(repo *gitops.Repo) journal {
	saved, _ := disk.ReadJSON[journal](repo.Path(journalFile)) // a garbled one starts afresh
	if saved.Days == nil {
		saved.Days = map[string]Outcome{}
	}
	return saved
}

// record writes the journal at the end of a run.
func (j *job) record() {
	if j.journal.backedUp {
		now, outcome := time.Now(), Good
		j.journal.LastError = nil
		if j.Error != nil || j.PushError != nil {
			outcome, j.journal.LastError = Failed, j.Problem()
		} else if j.Problem() != nil {
			outcome = NeedsYou
		}
		j.journal.Days[now.Format(time.DateOnly)] = outcome
		oldest := now.AddDate(0, 0, -chartDays).Format(time.DateOnly)
		maps.DeleteFunc(j.journal.Days, func(day string, _ Outcome) bool { return day < oldest })
	}
	if err := disk.CacheJSON(j.repo.Path(journalFile), j.journal); err != nil && j.Error == nil {
		j.notice("the journal was not written: "+err.Error(), "")
	}
}

// recent reports whether t lies within the last day. One in the future means that the clock was set back.
func recent(t time.Time) bool { return time.Since(t) >= 0 && time.Since(t) < 24*time.Hour }
