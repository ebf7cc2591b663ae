package secrets

import (
	"slices"
	"strings"
)

// table is the header of a Markdown or CSV table.
type table struct {
	header, separator string
	body              int // where its first row starts
	known             int // how far its rows have been seen to go
}

const maxColumns = 64

// tableHeadedBy returns the table whose header is the line at start, if it is one.
func (s *search) tableHeadedBy(start, end int) (table, bool) {
	if end+1 >= len(s.text) || s.text[end] != '\n' {
		return table{}, false
	}
	header := s.text[start:end]
	if start == 0 && s.kind == tableFile {
		n := strings.IndexAny(header, ",;\t")
		return table{header: header, separator: header[max(0, n) : n+1], body: end + 1}, n >= 0
	}
	return table{header: header, separator: "|", body: lineEnd(s.text, end+1) + 1}, isRuler(s.text[end+1:])
}

// isRuler reports whether text starts with the line under a Markdown table's header.
func isRuler(text string) bool {
	end := 0
	for end < min(len(text), maxLine) && strings.IndexByte("|-: \r", text[end]) >= 0 {
		end++
	}
	fillsLine := end == len(text) || end == maxLine || text[end] == '\n'
	return end > 2 && fillsLine && strings.Contains(text[:end], "|") && strings.Contains(text[:end], "-")
}

// labelColumns repeats each label that heads a column at the start of every cell below it.
func (s *search) labelColumns() {
	var (
		t        table
		isHeader bool
		line     span
		done     [maxColumns]roleSet
	)
	count := len(s.labels)
	for _, l := range s.labels {
		if l.role == cueRole {
			continue
		}
		if l.start >= line.end {
			line = span{line.end, lineEnd(s.text, l.end)}
			startsTableFile := s.kind == tableFile && line.start == 0
			isHeader = startsTableFile || isRuler(s.text[min(len(s.text), line.end+1):])
			if isHeader {
				line.start = lineStart(s.text, l.start)
				t, isHeader = s.tableHeadedBy(line.start, line.end)
				clear(done[:])
			}
		}
		if !isHeader {
			continue
		}
		if index := strings.Count(s.text[line.start:l.start], t.separator); index < maxColumns && !done[index].has(l.role) {
			done[index] |= roles(l.role)
			s.labelCells(t, index, l.role)
		}
	}
	if len(s.labels) > count {
		slices.SortStableFunc(s.labels, func(a, b label) int { return a.start - b.start })
	}
}

func (s *search) labelCells(t table, index int, r role) {
	for at := t.body; at < len(s.text); at = lineEnd(s.text, at) + 1 {
		row := s.text[at:lineEnd(s.text, at)]
		start, end, ok := cellOf(row, t.separator, index)
		if !ok || !strings.Contains(row, t.separator) || isRuler(row) {
			return
		}
		if end-start >= 4 {
			s.noteLabel(label{at + start, at + start, r})
		}
	}
}

func cellOf(row, separator string, index int) (start, end int, ok bool) {
	for ; index > 0; index-- {
		n := strings.Index(row[start:], separator)
		if n < 0 {
			return 0, 0, false
		}
		start += n + 1
	}
	cell, _, _ := strings.Cut(row[start:], separator)
	return start, start + len(cell), true
}

// columnOf returns the header of the column in which at stands, and where its cell starts. Calls must come in order.
func (s *search) columnOf(line, at int) (header string, cell int) {
	t := &s.table
	if s.kind == tableFile {
		*t, _ = s.tableHeadedBy(0, lineEnd(s.text, 0))
	} else if !strings.Contains(s.text[line:at], "|") {
		return "", 0
	} else {
		for row := line; row != t.known; {
			above := lineStart(s.text, max(0, row-1))
			if row == 0 || !strings.Contains(s.text[above:row], "|") || above < t.known {
				*t = table{}
				break
			} else if isRuler(s.text[above : row-1]) {
				*t, _ = s.tableHeadedBy(lineStart(s.text, max(0, above-1)), max(0, above-1))
				break
			}
			row = above
		}
		t.known = line
	}
	if t.separator == "" || at < t.body {
		return "", 0
	}
	start, end, _ := cellOf(t.header, t.separator, strings.Count(s.text[line:at], t.separator))
	return t.header[start:end], line + strings.LastIndex(s.text[line:at], t.separator) + 1
}
