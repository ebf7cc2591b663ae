package gitops

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/utils/diff"
	"github.com/sergi/go-diff/diffmatchpatch"

	"openclaw-ws/openclaw/internal/text"
)

// diffTimeout bounds the search for a minimal diff; past it the diff is coarser, not wrong.
const diffTimeout = 2 * time.Second

// hunk replaces the base's lines from start up to end.
type hunk struct {
	start, end int
	lines      []string
}

func splitLines(s string) []string { return slices.Collect(strings.Lines(s)) }

func hunksOf(base, side string) []hunk {
	var hunks []hunk
	at, open := 0, false
	for _, chunk := range diff.DoWithTimeout(base, side, diffTimeout) {
		lines := splitLines(chunk.Text)
		if chunk.Type == diffmatchpatch.DiffEqual {
			at, open = at+len(lines), false
			continue
		}
		if !open {
			hunks, open = append(hunks, hunk{start: at, end: at}), true
		}
		if last := &hunks[len(hunks)-1]; chunk.Type == diffmatchpatch.DiffDelete {
			at += len(lines)
			last.end = at
		} else {
			last.lines = append(last.lines, lines...)
		}
	}
	return hunks
}

// MergeText merges two edits of base line by line, and reports whether that was possible.
// It never writes conflict markers. In notes, where order matters little, what both sides
// added at one place is kept, ours first, and edits to neighbouring lines do not conflict.
func MergeText(base, ours, theirs string, notes bool) (string, bool) {
	if notes { // or an append would count as an edit of an unterminated last line
		base, ours, theirs = text.Terminated(base), text.Terminated(ours), text.Terminated(theirs)
	}
	lines := splitLines(base)
	sides := [2][]hunk{hunksOf(base, ours), hunksOf(base, theirs)}
	var merged []string
	at := 0
	for len(sides[0])+len(sides[1]) > 0 {
		start, end, taken := takeOverlapping(&sides, notes)
		mine, yours := patch(lines, start, end, taken[0]), patch(lines, start, end, taken[1])
		switch {
		case len(taken[0]) == 0:
			mine = yours
		case len(taken[1]) == 0 || slices.Equal(mine, yours):
		case notes && start == end:
			mine = keepBoth(mine, yours)
		case notes && len(mine) > 0 && len(yours) > 0 && hasPrefix(mine, yours): // the same edit, and one side went on
		case notes && len(mine) > 0 && len(yours) > 0 && hasPrefix(yours, mine):
			mine = yours
		default:
			return "", false
		}
		merged, at = append(append(merged, lines[at:start]...), mine...), end
	}
	return strings.Join(append(merged, lines[at:]...), ""), true
}

func hasPrefix(lines, prefix []string) bool {
	return len(lines) >= len(prefix) && slices.Equal(lines[:len(prefix)], prefix)
}

// takeOverlapping removes the first hunk from sides, with all that it overlaps.
func takeOverlapping(sides *[2][]hunk, notes bool) (start, end int, taken [2][]hunk) {
	first := 0
	if len(sides[0]) == 0 || len(sides[1]) > 0 &&
		cmp.Or(cmp.Compare(sides[1][0].start, sides[0][0].start), cmp.Compare(sides[1][0].end, sides[0][0].end)) < 0 {
		first = 1
	}
	take := func(side int) {
		next := sides[side][0]
		taken[side], sides[side], end = append(taken[side], next), sides[side][1:], max(end, next.end)
	}
	start = sides[first][0].start
	take(first)
	for grew := true; grew; {
		grew = false
		for side := range sides {
			if len(sides[side]) == 0 {
				continue
			}
			next := sides[side][0]
			if next.start < end || next.start == end && (!notes || start == end && next.end == end) {
				take(side)
				grew = true
			}
		}
	}
	return start, end, taken
}

// patch returns base[start:end] with the hunks applied.
func patch(base []string, start, end int, hunks []hunk) []string {
	var lines []string
	for _, h := range hunks {
		lines, start = append(append(lines, base[start:h.start]...), h.lines...), h.end
	}
	return append(lines, base[start:end]...)
}

// keepBoth joins two insertions. A shared opening, such as a note's heading, stands once, and
// so does a side that the other already includes, as after an interrupted sync.
func keepBoth(ours, theirs []string) []string {
	switch {
	case isSubsequence(theirs, ours):
		return ours
	case isSubsequence(ours, theirs):
		return theirs
	}
	shared := 0
	for ours[shared] == theirs[shared] {
		shared++
	}
	return slices.Concat(ours, theirs[shared:])
}

func isSubsequence(part, whole []string) bool {
	for _, line := range whole {
		if len(part) > 0 && part[0] == line {
			part = part[1:]
		}
	}
	return len(part) == 0
}
