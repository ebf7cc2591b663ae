package secrets

import (
	"math/rand/v2"
	"runtime"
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
		if old := strings.ReplaceAll(c.Content, "\n", "\r"); strings.ReplaceAll(Mask(c.Path, old), "\r", "\n") != Mask(c.Path, c.Content) {
			t.Errorf("%s differs with CR alone", c.Name)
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
	if exact*100 < all*95 {
		t.Errorf("%d of %d", exact, all)
	}
}

// Everyday ways of writing a credential, each with many values, since no one value shows what happens to the rest.
func TestEverydayAssignments(t *testing.T) {
	passwords := []string{
		"{{keyboard:20}}", "{{alnum:12}}", "{{hex:32}}", "19{{digits:2}}0312", "{{digits:8}}", "{{seed:1}}{{digits:4}}", "{{Seed:1}}{{Seed:1}}!",
		"{{seed:1}}-{{seed:1}}-{{seed:1}}-{{seed:1}}", "{{Seed:1}}={{Seed:1}}{{digits:2}}", "{{Seed:1}}£{{digits:4}}",
	}
	tokens := []string{"{{alnum:20}}", "{{hex:32}}", "{{hex:64}}", "{{upper:20}}", "{{b64:43}}="}
	random := rand.New(rand.NewPCG(1, 2))
	var tried, missed, partial int
	check := func(values []string, layouts ...string) {
		for _, layout := range layouts {
			name, layout, _ := strings.Cut(fake(layout), " ")
			for _, value := range values {
				missedBefore := missed
				for range 50 {
					tried++
					content := strings.Replace(layout, "V", secreteval.Expand(value, random), 1)
					switch Mask(name, content) {
					case strings.Replace(layout, "V", "[secret]", 1):
					case content:
						missed++
					default:
						partial++
					}
				}
				if n := missed - missedBefore; n > 3 {
					t.Errorf("%s in %s: %d of 50 are missed", value, layout, n)
				}
			}
		}
	}
	check(passwords, "a.md pass{{}}word: V", "a.md 密{{}}码：V", "a.sh DB_PASS{{}}WORD=V", `a.json "pass{{}}word": "V"`, "a.md | pass{{}}word | V |",
		"a.md The pass{{}}word is V", "a.md Pass{{}}word for the database: V", `a.go var pass{{}}word string = "V"`, "a.md Site pass{{}}word: V")
	check(tokens, "a.md The tok{{}}en is V", "a.md My k{{}}ey is V", "a.md Changed the API k{{}}ey for the staging box to V today.", "a.py # tok{{}}en: V", `a.py api_k{{}}ey: str = "V"`, "a.md 令{{}}牌：V", `a.json {"a":{"api_k{{}}ey":"V"}}`, `a.json {"sec{{}}ret":"V","id":"x7"}`)
	check(tokens[:4], `a.json {"appSec{{}}ret":"V","用途":"x"}`, `a.go NewWithAPITok{{}}en("V")`, "a.md Master k{{}}ey is <code>V</code>, port 7700.",
		"a.md AccountK{{}}ey=V;Suffix=core.windows.net", "a.md Cook{{}}ie: SESSDATA=V; id=2", "a.sh mysql -uroot -{{}}pV crm")
	check(passwords[1:3], "a.log GET /in?pass{{}}word=V&user=bob")
	// A file is held for part of a value too. The bounds are today's counts, and may only fall.
	if missed > 15 || partial > 10 {
		t.Errorf("of %d, %d are missed and %d are found in part", tried, missed, partial)
	}
}

// Each of these once took gigabytes or minutes.
func TestWorkGrowsWithTheText(t *testing.T) {
	for name, content := range map[string]string{
		"header.md":  "|" + strings.Repeat("pw ", 300) + "|\n|---|\n" + strings.Repeat("| empty |\n", 5000),
		"header.csv": strings.Repeat("password ", 100) + ",x\n" + strings.Repeat("none,b\n", 5000),
		"runs.md":    strings.Repeat("keyQzXvKqWjZpXqVbNzKwQ.", 3000),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		find(document{path: name, text: content})
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > uint64(200*len(content)) {
			t.Errorf("%s: %d bytes took %d", name, len(content), after.TotalAlloc-before.TotalAlloc)
		}
	}
}
