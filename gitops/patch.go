package gitops

import (
	"fmt"
	"strings"
)

const patchContext = 3

// UnifiedDiff returns the hunks, with context, that turn one text into another.
func UnifiedDiff(from, to string) string {
	lines, hunks := splitLines(from), hunksOf(from, to)
	var out strings.Builder
	shift := 0
	for len(hunks) > 0 {
		n := 1
		for n < len(hunks) && hunks[n].start-hunks[n-1].end <= 2*patchContext {
			n++
		}
		start, end := max(0, hunks[0].start-patchContext), min(len(lines), hunks[n-1].end+patchContext)
		length := len(patch(lines, start, end, hunks[:n]))
		fmt.Fprintf(&out, "@@ -%d,%d +%d,%d @@\n", start+min(1, end-start), end-start, start+shift+min(1, length), length)
		shift += length - (end - start)
		for _, h := range hunks[:n] {
			writeLines(&out, " ", lines[start:h.start])
			writeLines(&out, "-", lines[h.start:h.end])
			writeLines(&out, "+", h.lines)
			start = h.end
		}
		writeLines(&out, " ", lines[start:end])
		hunks = hunks[n:]
	}
	return out.String()
}

func writeLines(out *strings.Builder, mark string, lines []string) {
	for _, line := range lines {
		out.WriteString(mark + line)
		if !strings.HasSuffix(line, "\n") {
			out.WriteString("\n\\ No newline at end of file\n")
		}
	}
}
