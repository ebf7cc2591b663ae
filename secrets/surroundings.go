package secrets

import "strings"

// How much of the text around a value describes it, in bytes.
const (
	contextBefore = 200
	contextAfter  = 80
	contextAbove  = 800 // how far up its heading may be
)

// describe fills d for the candidate of this index.
func (s *search) describe(d *description, index int) {
	value := s.candidates[index]
	line, from := lineStart(s.text, value.start), max(0, value.start-contextBefore)
	if from > 0 {
		from = alnumChars.end(s.text[:value.start], from)
	}
	d.features = d.features[:0]
	d.describeValue(s.text[value.start:value.end])

	lead := s.text[from:value.start]
	header, cell := s.columnOf(line, value.start)
	if terms := d.describeText(zoneHeader, header); firstTelling(terms) != plainRole {
		cell = max(cell, from) // a cell reads as if its column's header stood before it
		lead = s.text[max(line, from):cell] + header + ":" + s.text[cell:value.start]
	}
	d.before = appendTerms(d.before[:0], lead)
	d.describeHead()
	d.describeZonesBefore()
	d.describeTellingWords(len(lead))
	d.describeSentence()

	rest, comment, below := s.textAfter(value)
	d.after = appendTerms(appendTerms(d.after[:0], rest), below)
	d.describeAfter()
	// Of a comment only a label counts, so that none can be written to say "let this through".
	d.scratch = appendTerms(d.scratch[:0], comment)
	if firstTelling(d.scratch).namesCredential() {
		d.add(labelInComment, 0, 0)
	}

	heading := uint32(lastTelling(d.describeText(zoneHeading, s.headingOver(line))))
	d.addCrossed(headUnderHeading, heading, d.head)
	d.addCrossed(headUnderBoth, heading<<8|d.nearest, d.head)
	d.addCrossed(headAfterNearest, d.nearest, d.head)
	d.addCrossed(headInFile, uint32(s.kind), d.head)
	d.addCrossed(kindOfFile, uint32(s.kind), 0)

	left, right := edgeOf(lead, len(lead)-1), edgeOf(rest, 0)
	d.addCrossed(leftEdge, left, 0)
	d.addCrossed(rightEdge, right, 0)
	d.addCrossed(bothEdges, uint32(s.kind), left<<8|right)
	if _, link, inLink := strings.Cut(s.text[rawChars.start(s.text, from, value.start):value.start], "://"); inLink {
		d.addCrossed(placeInLink, flags(strings.Contains(link, "?")), left)
		d.describeText(zoneLink, link)
	}
	s.describeRivals(d, index, value.end+len(rest))
}

// describeRivals tells of the candidates on either side, to which a label may belong instead.
func (s *search) describeRivals(d *description, index, until int) {
	value := s.candidates[index]
	familyAt := func(rival span) uint32 { return uint32(formOf(s.text[rival.start:rival.end]).family()) }
	if previous := s.candidates[max(0, index-1)]; previous.end <= value.start && value.start-previous.end < contextBefore {
		between := s.text[previous.end:value.start]
		d.addCrossed(rivalBefore, familyAt(previous), scale(len(between))<<1|flags(strings.Contains(between, "\n")))
	}
	if next := s.candidates[min(len(s.candidates)-1, index+1)]; next.start >= value.end && next.start < until {
		d.addCrossed(rivalAfter, familyAt(next), scale(next.start-value.end))
	}
}

// textAfter returns the rest of a value's line, the comment that ends it, and a little of what is below.
func (s *search) textAfter(value span) (rest, comment, below string) {
	end := lineEnd(s.text, value.end)
	rest = s.text[value.end:min(end, value.end+contextAfter)]
	line := rest
	for _, opener := range [...]string{" #", " //", " /*", "<!--"} {
		rest, _, _ = strings.Cut(rest, opener)
	}
	comment, rest = line[len(rest):], strings.TrimRight(rest, " \t")
	return rest, comment, s.text[end:min(len(s.text), end+contextAfter-len(rest))]
}

// edgeOf returns the kind of character at at.
func edgeOf(text string, at int) uint32 {
	switch {
	case at < 0 || at >= len(text):
		return '\n'
	case text[at] > '~':
		return ' '
	case text[at] == '\'':
		return '"'
	case isAlnum(text[at]):
		return 'a'
	}
	return uint32(text[at])
}

// headingOver returns the line that introduces the one at line: a heading, one that ends in a colon, or one less indented.
func (s *search) headingOver(line int) string {
	indentation := func(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
	own := indentation(s.text[line:min(len(s.text), line+contextAfter)])
	for at := line; at > 0 && line-at < contextAbove; {
		end := at - 1
		at = lineStart(s.text, end)
		above := strings.TrimRight(s.text[at:end], " *")
		isHeading := startsWithOneOf(above, "#", "[") || strings.HasSuffix(above, ":") || strings.HasSuffix(above, "：")
		if above != "" && (isHeading || indentation(above) < own) {
			return above[max(0, len(above)-contextAfter):]
		}
	}
	return ""
}
