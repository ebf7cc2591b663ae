package secrets

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// valuesOf looks wherever a label's value may stand: after it, before it, or below it.
func (s *search) valuesOf(l label) {
	if l.kind != loginLabel && s.column(l) {
		return
	}
	found, open := s.inPhrase(l, l.end, beside)
	if !found && open && !l.doubtful && l.kind != loginLabel && l.kind != pinLabel {
		s.below(l)
	}
	if !found && !l.doubtful && (l.kind == passwordLabel || l.kind == tokenLabel) {
		s.before(l)
		s.nextLine(l)
		s.wanting = append(s.wanting, l)
	}
}

// nextLine finds what is unmistakably a password at the end of a short line after the label's, as in a chat.
func (s *search) nextLine(l label) {
	from := lineEnd(s.text, l.end) + 1
	if l.kind != passwordLabel || from >= len(s.text) || from-l.end > 40 || s.isCode() || s.inReply(l, from) {
		return
	}
	line := strings.TrimSuffix(strings.TrimRight(s.text[from:lineEnd(s.text, from)], " \r\"'`。"), `\r`)
	start := len(line)
	for start > 0 && line[start-1] > ' ' && line[start-1] <= '~' && !strings.ContainsRune("\"'`=", rune(line[start-1])) {
		start--
	}
	asked := strings.ContainsAny(s.text[l.end:from], "?？")
	if v := line[start:]; len(line) <= 60 && (strength(v) == 5 || asked && strength(v) >= 3) && l.accepts(candidate{text: v, distance: far}) && !mentionsIdentifier(line[:start]) {
		s.add(from+start, from+len(line), passwordRule)
	}
}

// inReply finds a generated password that the next line gives with "is", as in 生成好了，是 VALUE.
func (s *search) inReply(l label, from int) bool {
	line := s.text[from:lineEnd(s.text, from)]
	for _, link := range [...]string{"，是", "it's ", "it is ", "It's "} {
		if n := strings.Index(line, link); n >= 0 && n < 80 && !mentionsIdentifier(line[:n]) {
			found, _ := s.inPhrase(l, from+n+len(link), far)
			return found
		}
	}
	return false
}

// nearLabel takes a plainly generated token, standing by itself, for the value of a label a line or two away.
func (s *search) nearLabel(start, end int) {
	const reach = 160
	text, value := s.text, s.text[start:end]
	i, _ := slices.BinarySearchFunc(s.wanting, start-reach, func(l label, at int) int { return l.end - at })
	if i == len(s.wanting) || s.wanting[i].start > end+reach || len(value) < 24 || len(value) > 80 || !consistsOf(value, isAlnum) || s.isCode() {
		return
	}
	l := s.wanting[i]
	between := text[min(l.start, start):max(l.start, start)]
	lead := strings.TrimRight(text[lineStart(text, start):start], " `\"'*:：=|")
	alone := (start == 0 || !strings.ContainsRune("/.?&@#", rune(text[start-1]))) && !strings.HasPrefix(text[end:], "=")
	if alone && isMixedCase(value) && strings.Count(between, "\n") <= 2 && isToken(value) && !isPublic(value) && !mentionsIdentifier(lead) && !mentionsIdentifier(text[end:lineEnd(text, end)]) {
		s.add(start, end, l.rule())
	}
}

// mentionsIdentifier reports whether any word in a phrase announces an identifier.
func mentionsIdentifier(phrase string) bool {
	return slices.ContainsFunc(splitWords(phrase), func(word string) bool { return identifierWords()[word] || plainQualifiers()[word] }) ||
		slices.ContainsFunc(identifierEndings[:], func(word string) bool { return strings.Contains(phrase, word) })
}

// before finds "use VALUE as the password" and "VALUE 是密码".
func (s *search) before(l label) {
	from := max(lineStart(s.text, l.start), l.start-200)
	lead := s.text[from:l.start]
	for _, link := range [...]string{" as ", " is the ", " is my ", " is our ", "作为", "当作", "就是", "这是", " 是", "(", "（", "←", "<-", " # "} {
		if !strings.Contains(lead[max(0, len(lead)-36):], link) {
			continue
		}
		n := strings.LastIndex(lead, link)
		head := strings.TrimRight(lead[:n], " `\"'*,，")
		start := strings.LastIndexFunc(head, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune("`\"'=", r) })
		if start >= 0 {
			_, size := utf8.DecodeRuneInString(head[start:])
			start += size
		}
		start = max(start, 0)
		distance := near
		if len(link) <= 3 {
			distance = far
		}
		denied := strings.Contains(lead[n:], "no ") || strings.Contains(lead[n:], "not ") || strings.Contains(lead[n:], "不")
		if value := head[start:]; !denied && !namesIdentifier(lastWord(head[:start])) && l.accepts(candidate{text: value, distance: distance}) {
			s.add(from+start, from+len(head), l.rule())
			return
		}
	}
}

func lastWord(phrase string) string {
	phrase = strings.TrimRight(phrase, " :：=`\"'*")
	return phrase[strings.LastIndexByte(phrase, ' ')+1:]
}

// below reads the lines after a label that ends its own: a lone value, or a list under a heading.
func (s *search) below(l label) {
	text := s.text
	start := lineStart(text, l.start)
	isList := l.plural && l.kind != weakLabel || strings.HasPrefix(text[start:], "#") && !s.isCode()
	at := lineEnd(text, l.end) + 1
	for lines, blanks := 0, 0; at < len(text) && lines < 20 && blanks < 4; at = lineEnd(text, at) + 1 {
		line := text[at:lineEnd(text, at)]
		content := strings.TrimLeft(line, " \t->*")
		if trimmed := strings.TrimSpace(content); trimmed == "" || strings.HasPrefix(trimmed, "```") {
			if blanks++; lines > 0 {
				return
			}
			continue
		}
		if lines++; strings.HasPrefix(line, "#") {
			return
		}
		from := at + len(line) - len(content)
		name, _, named := strings.Cut(content, ":")
		switch alone := !strings.ContainsAny(strings.TrimSpace(content), " \t") && !named; {
		case named && strings.Trim(name, `"'`) == "value":
			s.inPhrase(l, from+len(name), beside)
		case alone || strings.HasPrefix(content, "<string>") || lines == 1 && !isList && content[0] == '`':
			s.inPhrase(l, from, near)
		case l.kind != weakLabel && (isList || !named) && hasLoneValue(content):
			s.inPhrase(l, from, far)
		}
		if !isList && (lines > 1 || !strings.HasPrefix(content, "ssh ")) { // a login command often comes before its password
			return
		}
	}
}

// hasLoneValue reports whether a line is short enough to be an entry, not a paragraph.
func hasLoneValue(line string) bool { return strings.Count(line, " ") <= 8 }

// column reads the cells under a label in the header of a Markdown or CSV table, and reports whether it is one.
func (s *search) column(l label) bool {
	text := s.text
	start, end := lineStart(text, l.start), lineEnd(text, l.end)
	if end+1 >= len(text) || text[end] != '\n' {
		return false
	}
	separator, at := "|", end+1
	if next := text[at:lineEnd(text, at)]; isRuler(next) {
		at += len(next) + 1
	} else if separator = delimiterOf(s.path, text[start:end]); start > 0 || separator == "" {
		return false
	}
	index := strings.Count(text[start:l.start], separator)
	for ; at < len(text) && index < 64; at = lineEnd(text, at) + 1 {
		row := text[at:lineEnd(text, at)]
		cells := strings.SplitAfterN(row, separator, index+2)
		if len(cells) <= max(index, 1) || isRuler(row) {
			break
		}
		cell := strings.TrimSuffix(cells[index], separator)
		from := at + len(strings.Join(cells[:index], ""))
		within := search{document: document{path: s.path, text: ":" + cell}}
		within.inPhrase(l, 0, beside)
		for _, m := range within.matches {
			s.add(from+m.start-1, from+m.end-1, m.rule)
		}
	}
	return true
}

func isRuler(line string) bool {
	return len(line) > 2 && strings.IndexByte("|-: ", line[0]) >= 0 && strings.Trim(line, "|-: \r") == "" && strings.Contains(line, "|") && strings.Contains(line, "-")
}

func delimiterOf(path, header string) string {
	if lower := strings.ToLower(path); strings.HasSuffix(lower, ".csv") || strings.HasSuffix(lower, ".tsv") {
		if n := strings.IndexAny(header, ",;\t"); n >= 0 {
			return header[n : n+1]
		}
	}
	return ""
}
