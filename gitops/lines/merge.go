// Package lines compares and merges texts line by line, on go-git's diff. No library that is kept merges three ways.
package lines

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

// Merge merges two edits of base line by line, and reports whether that was possible.
// It never writes conflict markers. In notes, where order matters little, what both sides
// added at one place is kept, ours first, and edits to neighbouring lines do not conflict.
func Merge(base, ours, theirs string, notes bool) (string, bool) {
	if notes { // or an append would count as an edit of an unterminated last line
		base = text.Terminated(base)
		ours, theirs = text.Terminated(ours), text.Terminated(theirs)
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
		case notes && continues(mine, yours):
		case notes && continues(yours, mine):
			mine = yours
		default:
			return "", false
		}
		merged, at = append(append(merged, lines[at:start]...), mine...), end
	}
	return strings.Join(append(merged, lines[at:]...), ""), true
}

// continues reports whether one side made the other's edit, and went on.
func continues(lines, other []string) bool {
	return len(other) > 0 && len(lines) >= len(other) && slices.Equal(lines[:len(other)], other)
}

// firstSide returns the side whose next hunk comes first.
func firstSide(sides *[2][]hunk) int {
	switch {
	case len(sides[0]) == 0:
		return 1
	case len(sides[1]) == 0:
		return 0
	}
	ours, theirs := sides[0][0], sides[1][0]
	if cmp.Or(cmp.Compare(theirs.start, ours.start), cmp.Compare(theirs.end, ours.end)) < 0 {
		return 1
	}
	return 0
}

// collides reports whether a hunk must be merged together with the lines from start up to end.
// In notes, edits of neighbouring lines stand apart, and only insertions at one place meet.
func (h hunk) collides(start, end int, notes bool) bool {
	if h.start != end {
		return h.start < end
	}
	return !notes || (start == end && h.end == end)
}

// takeOverlapping removes the first hunk from sides, with all that it overlaps.
func takeOverlapping(sides *[2][]hunk, notes bool) (start, end int, taken [2][]hunk) {
	first := firstSide(sides)
	take := func(side int) {
		next := sides[side][0]
		taken[side], sides[side] = append(taken[side], next), sides[side][1:]
		end = max(end, next.end)
	}
	start = sides[first][0].start
	take(first)
	for grew := true; grew; {
		grew = false
		for side := range sides {
			if len(sides[side]) > 0 && sides[side][0].collides(start, end, notes) {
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
