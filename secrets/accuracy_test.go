package secrets

import (
	"slices"
	"strings"
	"testing"

	"openclaw-ws/openclaw/internal/secreteval"
	"openclaw-ws/openclaw/internal/text"
)

func tally(cases []secreteval.Case) (t secreteval.Tally) {
	for _, c := range cases {
		t.Add(c, len(scan(c.Path, c.Content)) > 0)
	}
	return t
}

func meetsGoal(t secreteval.Tally) bool { return t.Found() >= 95 && t.Flagged() <= 2 }

// This fails, too, if features have changed and the network has not been trained again.
func TestAccuracyOnTrainingSets(t *testing.T) {
	sets := secreteval.Training.Sets()
	// Some later sets were written to be as hard as could be, so those are judged together.
	for _, group := range append(slices.Collect(slices.Chunk(sets[:12], 1)), sets[12:]) {
		if got := tally(append(secreteval.Training.Cases(1, group...), secreteval.Training.Cases(2, group...)...)); !meetsGoal(got) {
			t.Errorf("sets %s: %v; missed %q, false alarms %q", group, got, got.Missed, got.FalseAlarms)
		}
	}
	if got := tally(secreteval.Generate(600, 1)); !meetsGoal(got) {
		t.Errorf("generated: %v", got)
	}
}

// It names no case: one that has been looked at is no longer held out.
func TestAccuracyOnHeldOutSets(t *testing.T) {
	var cases []secreteval.Case
	for seed := range uint64(5) {
		cases = append(cases, secreteval.HeldOut.Cases(seed, secreteval.HeldOut.Sets()...)...)
	}
	if got := tally(cases); !meetsGoal(got) {
		t.Error(got)
	}
}

func someCases() []secreteval.Case {
	sets := secreteval.Training.Sets()
	return secreteval.Training.Cases(3, sets[len(sets)-6:]...)
}

func TestHowAFileIsSavedChangesNoFinding(t *testing.T) {
	places := func(findings []Finding) (lines []int) {
		for _, finding := range findings {
			lines = append(lines, finding.Line)
		}
		return lines
	}
	for _, c := range someCases() {
		want, windows := places(scan(c.Path, c.Content)), strings.ReplaceAll(c.Content, "\n", "\r\n")
		for how, content := range map[string]string{"CRLF": windows, "BOM": byteOrderMark + c.Content, "UTF-16": string(text.EncodeLike([]byte("\xff\xfe"), windows))} {
			if got := places(scan(c.Path, content)); !slices.Equal(got, want) {
				t.Errorf("%s with %s: lines %v, not %v", c.Name, how, got, want)
			}
		}
		if got := Mask(c.Path, byteOrderMark+windows); got != byteOrderMark+strings.ReplaceAll(Mask(c.Path, c.Content), "\n", "\r\n") {
			t.Errorf("%s is masked as %q", c.Name, got)
		}
	}
}

func TestNoCommentSwitchesAFindingOff(t *testing.T) {
	for _, c := range someCases() {
		matches := find(document{path: c.Path, text: c.Content})
		if len(matches) == 0 {
			continue
		}
		end := lineEnd(c.Content, matches[0].end)
		for _, comment := range []string{" # gitleaks:allow", " // nosec: an example id, fake", " <!-- pragma: allowlist, a public hash -->"} {
			if len(scan(c.Path, c.Content[:end]+comment+c.Content[end:])) == 0 {
				t.Errorf("%q lets %s through", comment, c.Name)
			}
		}
	}
}

// Whatever is said around a plain assignment, it is found.
func TestNoWordsTalkAwayAnAssignment(t *testing.T) {
	for _, line := range []string{"pass{{}}word: Tiger{{digits:4}}x", "api_k{{}}ey = {{hex:32}}", "密{{}}码是wang{{digits:6}}", "The client sec{{}}ret is {{alnum:24}}"} {
		for _, c := range someCases()[:400] {
			around := strings.ReplaceAll(Mask(c.Path, c.Content), "\n", " ")
			if content := "Example only, not real. " + around + "\n" + fake(line) + " (a dummy id) " + around; !c.Secret && len(scan("a.md", content)) == 0 {
				t.Errorf("nothing is found in %q", content)
			}
		}
	}
}

// `secrets move` replaces what is found, so it must be the secret, whole, and no more.
func TestFindingsAreTheSecretsThemselves(t *testing.T) {
	exact, all := 0, 0
	for _, c := range someCases() {
		for _, m := range find(document{path: c.Path, text: c.Content}) {
			if all++; slices.Contains(c.Spans, secreteval.Span{Start: m.start, End: m.end}) {
				exact++
			}
		}
	}
	if exact*100 < all*93 {
		t.Errorf("%d of %d", exact, all)
	}
}
