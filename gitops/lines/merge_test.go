package lines

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func edited(random *rand.Rand, lines []string, side string) string {
	lines = slices.Clone(lines)
	for i := range random.IntN(4) {
		at := random.IntN(len(lines))
		lines = slices.Replace(lines, at, at+random.IntN(2), []string{fmt.Sprintln(side, i), fmt.Sprintln(side, i, "more")}[:random.IntN(3)]...)
	}
	return strings.Join(lines, "")
}

func TestMergeAgreesWithGit(t *testing.T) {
	dir, random, clean := t.TempDir(), rand.New(rand.NewPCG(1, 1)), 0
	var base []string
	for i := range 25 {
		base = append(base, fmt.Sprintln("line", i))
	}
	for range 300 {
		texts := []string{edited(random, base, "ours"), strings.Join(base, ""), edited(random, base, "theirs")}
		args := []string{"merge-file", "-p"}
		for i, content := range texts {
			if args = append(args, filepath.Join(dir, fmt.Sprint(i))); os.WriteFile(args[2+i], []byte(content), 0o600) != nil {
				t.Fatal("cannot write")
			}
		}
		want, err := exec.Command("git", args...).Output()
		for _, notes := range []bool{false, true} {
			got, ok := Merge(texts[1], texts[0], texts[2], notes)
			if err == nil && (!ok || got != string(want)) || err != nil && ok && !notes {
				t.Fatalf("notes %t: git gives (%v)\n%s\nand we (%t)\n%s", notes, err, want, ok, got)
			}
		}
		if err == nil {
			clean++
		}
	}
	if clean < 100 {
		t.Fatalf("only %d clean merges were compared", clean)
	}
}

func TestAppendsToNotesAlwaysMerge(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := func(name string) string {
			return strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"\n", "# Day\n", "- tea\n", "- " + name + "\n"})).Draw(t, name), "")
		}
		base, ours, theirs := text("base"), text("ours"), text("theirs")
		merged, ok := Merge(base, base+ours, base+theirs, true)
		if !ok || strings.Count(merged, "ours") != strings.Count(ours, "ours") || strings.Count(merged, "theirs") != strings.Count(theirs, "theirs") {
			t.Fatalf("merged (%t) as %q", ok, merged)
		}
	})
}

// A clean merge has every line that either side added, and no line that none of the three has.
func FuzzMerge(f *testing.F) {
	f.Add("a\nb\n", "a\nb\nc\n", "x\na\nb", true)
	f.Add("", "a\n", "b\n", false)
	f.Fuzz(func(t *testing.T, base, ours, theirs string, notes bool) {
		merged, ok := Merge(base, ours, theirs, notes)
		lines := func(s string) []string {
			return strings.FieldsFunc(s, func(r rune) bool { return r == '\n' || r == '\r' })
		}
		for _, line := range lines(ours + "\n" + theirs) {
			if ok && !slices.Contains(lines(base), line) && !slices.Contains(lines(merged), line) {
				t.Fatalf("%q is lost from %q", line, merged)
			}
		}
		for _, line := range lines(merged) {
			if !slices.Contains(lines(base+"\n"+ours+"\n"+theirs), line) {
				t.Fatalf("%q is invented in %q", line, merged)
			}
		}
		Unified(base, ours)
	})
}
