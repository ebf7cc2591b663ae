package json5

import (
	"strings"

	"openclaw-ws/openclaw/internal/text"
)

// Each edit takes the source that the value was parsed from, and returns the new source.

// Replace puts literal in v's place.
func (v *Value) Replace(source, literal string) string {
	return source[:v.start] + literal + source[v.end:]
}

// Insert adds a member at the top of the object v, with an object for each further key of path.
// For an array, path's first element is ignored and the member goes last.
func (v *Value) Insert(source string, path []string, literal string) string {
	for i := len(path) - 1; i > 0; i-- {
		literal = "{ " + Quote(path[i]) + ": " + literal + " }"
	}
	if v.Kind == Array {
		if len(v.Children) == 0 {
			return source[:v.start+1] + literal + source[v.start+1:]
		}
		end := v.Children[len(v.Children)-1].end
		return source[:end] + ", " + literal + source[end:]
	}
	member := Quote(path[0]) + ": " + literal
	p := parser{source: source, at: v.start + 1}
	_ = p.skip() // it has parsed before
	newline, at := text.Newline(source), v.start+1
	switch lineStart := strings.LastIndexByte(source[:p.at], '\n') + 1; {
	case source[p.at] == '}' && v.parent == nil && p.at == at:
		member = newline + "  " + member + newline
	case source[p.at] == '}':
		member = " " + member + " "
	case lineStart > at:
		line := source[lineStart:p.at]
		member = newline + line[:len(line)-len(strings.TrimLeft(line, " \t"))] + member + ","
		// A comment on the brace's line stays there.
		if rest, _, _ := strings.Cut(source[at:], newline); strings.HasPrefix(strings.TrimSpace(rest), "//") && !strings.ContainsFunc(rest, isLineBreak) {
			at += len(rest)
		}
	default:
		member = " " + member + ","
	}
	return source[:at] + member + source[at:]
}

// Remove deletes v, its key and one comma. Comments stay.
func (v *Value) Remove(source string) string {
	start, end := v.keyStart, v.end
	if v.comma > 0 {
		source = source[:v.comma] + source[v.comma+1:]
	}
	before, after := strings.TrimRight(source[:start], " \t"), strings.TrimLeft(source[end:], " \t\r")
	if strings.HasSuffix(before, "\n") && strings.HasPrefix(after, "\n") {
		start, end = len(before), len(source)-len(after)+1
	}
	source = source[:start] + source[end:]
	if siblings := v.parent.Children; v.comma == 0 && len(siblings) > 1 { // strict JSON stays strict
		comma := siblings[len(siblings)-2].comma
		source = source[:comma] + source[comma+1:]
	}
	return source
}
