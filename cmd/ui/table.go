package ui

import (
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// columns returns how wide text is on a terminal, where a Chinese character takes two columns.
func columns(text string) int {
	n := 0
	for _, r := range harmless(text, "") {
		switch kind := width.LookupRune(r).Kind(); {
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			n += 2
		case !unicode.In(r, unicode.Mn, unicode.Cf):
			n++
		}
	}
	return n
}

// Table writes rows in aligned columns under a heading.
func (p *Printer) Table(heading []string, rows [][]string) {
	rows = append([][]string{heading}, rows...)
	widths := make([]int, len(heading))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], columns(cell))
		}
	}
	style := Dim
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(cell + strings.Repeat(" ", widths[i]-columns(cell)+2))
		}
		p.Line(style.Of(strings.TrimRight(line.String(), " ")))
		style = Plain
	}
}

// Bar draws part of a whole in 20 columns.
func Bar(part, whole int) string {
	const length = 20
	filled := min(length, (part*length+whole-1)/max(whole, 1))
	return strings.Repeat("█", filled) + strings.Repeat("░", length-filled)
}
