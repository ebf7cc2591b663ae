package workspace

import (
	"strconv"
	"strings"

	"openclaw-ws/openclaw/internal/names"
)

// Filter is what plain git does to a file's content as it stores it.
type Filter int

// The kinds of filter.
const (
	NoFilter    Filter = iota
	LFS                // it stores a pointer in place of the content
	OtherFilter        // such as git-crypt, which stores it encrypted
)

// Filter returns the filter that applies to the file, or to the one that it is a copy of.
func (f File) Filter() Filter {
	r := f.rules
	if r == nil || len(r.attributes) == 0 {
		return NoFilter
	}
	r.compiling.Do(r.compile)
	for _, name := range []string{f.Path, names.Original(f.Path)} {
		switch {
		case r.filteredForLFS.MatchPath(r.fold(name), false):
			return LFS
		case r.filtered.MatchPath(r.fold(name), false):
			return OtherFilter
		}
	}
	return NoFilter
}

// filterPatterns turns attributes into patterns that match the files that have a wanted filter.
func filterPatterns(attributes []layer, wanted func(filter string) bool) []layer {
	var layers []layer
	macros := map[string]string{} // the filter that each sets
	for _, l := range attributes {
		var patterns strings.Builder
		for line := range strings.Lines(l.patterns) {
			pattern, filter, ok := filterIn(line, macros)
			macro, isMacro := strings.CutPrefix(pattern, "[attr]")
			switch {
			case !ok:
			case isMacro:
				macros[macro] = filter
			case filter != "" && wanted(filter):
				patterns.WriteString(pattern + "\n")
			default:
				patterns.WriteString("!" + pattern + "\n")
			}
		}
		layers = append(layers, layer{patterns.String(), l.dir, l.source})
	}
	return layers
}

// filterIn reads a line of attributes, and reports whether it sets or unsets the filter.
func filterIn(line string, macros map[string]string) (pattern, filter string, ok bool) {
	fields := strings.Fields(line)
	if quoted, err := strconv.QuotedPrefix(line); err == nil && line[0] == '"' {
		unquoted, _ := strconv.Unquote(quoted)
		fields = append([]string{unquoted}, strings.Fields(line[len(quoted):])...)
	}
	if len(fields) < 2 || strings.HasPrefix(line, "#") {
		return "", "", false
	}
	for _, attribute := range fields[1:] {
		name, isFilter := strings.CutPrefix(attribute, "filter=")
		switch {
		case isFilter:
			filter, ok = name, true
		case macros[attribute] != "":
			filter, ok = macros[attribute], true
		case attribute == "-filter", attribute == "!filter":
			filter, ok = "", true
		}
	}
	return strings.ReplaceAll(fields[0], "[[:space:]]", " "), filter, ok
}
