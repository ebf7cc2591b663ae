package transcript

import (
	"bufio"
	"bytes"
	"io"
	"slices"
	"strings"
)

const (
	fewestExchanges = 3  // fewer are a quotation
	openingLines    = 12 // a title and a few facts may come before the first turn
	longestLabel    = 48 // with its time and markup
)

type voice int

const (
	narration voice = iota
	person
	model
)

// voiceOf reads a label such as "User:", "**Assistant**:", "[10:02] 用户：" or "## Human".
func voiceOf(line []byte) voice {
	label := bytes.TrimLeft(line[:min(len(line), longestLabel)], " \t*#>-[]0123456789:./TZ+")
	if len(label) == 0 {
		return narration
	}
	isHeading := line[0] == '#'
	isNamed := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return isLabel(label, name, isHeading) })
	}
	switch {
	case isNamed("user", "human", "用户"):
		return person
	case isNamed("assistant", "ai", "助手"):
		return model
	}
	return narration
}

func isLabel(label []byte, name string, isHeading bool) bool {
	if len(label) < len(name) || !strings.EqualFold(string(label[:len(name)]), name) {
		return false
	}
	rest := bytes.TrimLeft(label[len(name):], "*] \r\n")
	return bytes.HasPrefix(rest, []byte(":")) || bytes.HasPrefix(rest, []byte("：")) || (isHeading && len(rest) == 0)
}

// opensDialogue reports whether somebody speaks in the first lines.
func opensDialogue(head []byte) bool {
	number := 0
	for line := range bytes.Lines(head) {
		if voiceOf(line) != narration {
			return true
		}
		number++
		if number == openingLines {
			break
		}
	}
	return false
}

// isDialogue reports whether a person and a model take turns.
func isDialogue(text io.Reader) bool {
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, otherSample)
	exchanges, last := 0, narration
	for lines.Scan() && exchanges < fewestExchanges {
		voice := voiceOf(lines.Bytes())
		if voice == model && last == person {
			exchanges++
		}
		if voice != narration {
			last = voice
		}
	}
	return exchanges == fewestExchanges
}
