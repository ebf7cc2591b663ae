package secreteval

import "fmt"

// Tally counts a scanner's answers, file by file.
type Tally struct {
	secrets, clean      int
	Missed, FalseAlarms []string // the cases' names
}

// Add counts one answer.
func (t *Tally) Add(c Case, flagged bool) {
	if c.Secret {
		t.secrets++
		if !flagged {
			t.Missed = append(t.Missed, c.Name)
		}
		return
	}
	t.clean++
	if flagged {
		t.FalseAlarms = append(t.FalseAlarms, c.Name)
	}
}

// Found is the percentage of the files with a secret that were flagged.
func (t Tally) Found() float64 { return 100 - 100*float64(len(t.Missed))/float64(t.secrets) }

// Flagged is the percentage of the clean files that were.
func (t Tally) Flagged() float64 { return 100 * float64(len(t.FalseAlarms)) / float64(t.clean) }

func (t Tally) String() string {
	return fmt.Sprintf("%.1f%% found, %.1f%% flagged", t.Found(), t.Flagged())
}
