package workspace

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/git-pkgs/gitignore"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/templates"
)

// blockSource stands for our block among the sources of rules.
const blockSource = "the openclaw block"

// layer is one file of patterns, which apply below dir.
type layer struct{ patterns, dir, source string }

// rules are the patterns in force in a folder, weakest first. They are compiled when first
// needed, and a file that is already backed up never needs them.
type rules struct {
	ignores, filters []layer
	foldCase         bool

	compiling         sync.Once
	ignored, filtered *gitignore.Matcher
}

func readLayer(file, dir, source string) (layer, error) {
	data, err := disk.ReadOptional(file)
	if err != nil {
		// Going on without the rules would back up what they keep out.
		err = fmt.Errorf("cannot read the rules in %s: %w", source, err)
	}
	return layer{decodeRules(data), dir, source}, err
}

func (w Workspace) rootRules(options WalkOptions) (*rules, error) {
	r := &rules{foldCase: options.FoldCase}
	for _, file := range []string{options.GlobalIgnore, w.File(".git/info/exclude"), w.File(IgnoreFile)} {
		l, err := readLayer(file, "", file)
		if err != nil {
			return nil, err
		}
		r.ignores = append(r.ignores, l)
	}
	// Our block is the weakest of all, so that every rule of the user's wins.
	before, block, after := splitBlock(r.ignores[2].patterns + options.LostIgnore)
	r.ignores[2].patterns = before + strings.Repeat("\n", strings.Count(block, "\n")) + after
	if block == "" && options.AssumeBlock {
		block = templates.Read("gitignore")
	}
	r.ignores = slices.Insert(r.ignores, 0, layer{block, "", blockSource})
	for _, file := range []string{options.GlobalAttributes, w.File(".gitattributes"), w.File(".git/info/attributes")} {
		l, err := readLayer(file, "", file)
		if err != nil {
			return nil, err
		}
		r.filters = append(r.filters, filterPatterns(l))
	}
	return r, nil
}

// with adds a file of ignore rules or attributes that applies below dir.
func (r *rules) with(root, dir, file string) (*rules, error) {
	l, err := readLayer(filepath.Join(root, file), dir, file)
	if err != nil || l.patterns == "" {
		return r, err
	}
	next := &rules{ignores: slices.Clip(r.ignores), filters: slices.Clip(r.filters), foldCase: r.foldCase}
	if strings.HasSuffix(file, "attributes") {
		next.filters = append(next.filters, filterPatterns(l))
	} else {
		next.ignores = append(next.ignores, l)
	}
	return next, nil
}

// filterPatterns turns attributes into patterns that match the files that have a filter.
func filterPatterns(attributes layer) layer {
	var patterns strings.Builder
	var macros []string
	for line := range strings.Lines(attributes.patterns) {
		fields := strings.Fields(line)
		if quoted, err := strconv.QuotedPrefix(line); err == nil && line[0] == '"' {
			pattern, _ := strconv.Unquote(quoted)
			fields = append([]string{pattern}, strings.Fields(line[len(quoted):])...)
		}
		for i, attribute := range fields {
			sets := strings.HasPrefix(attribute, "filter=") && attribute != "filter=" || slices.Contains(macros, attribute)
			switch macro, isMacro := strings.CutPrefix(fields[0], "[attr]"); {
			case i == 0:
			case sets && isMacro:
				macros = append(macros, macro)
			case sets:
				patterns.WriteString(strings.ReplaceAll(fields[0], "[[:space:]]", " ") + "\n")
			case attribute == "-filter" || attribute == "!filter" || attribute == "filter=":
				patterns.WriteString("!" + fields[0] + "\n")
			}
		}
	}
	attributes.patterns = patterns.String()
	return attributes
}

func (r *rules) fold(s string) string {
	if r.foldCase {
		return strings.ToLower(s)
	}
	return s
}

func (r *rules) compile() {
	build := func(layers []layer) *gitignore.Matcher {
		matcher := gitignore.New("") // with a root it would run git
		for _, l := range layers {
			matcher.AddPatternsWithSource([]byte(r.fold(l.patterns)), r.fold(l.dir), l.source)
		}
		return matcher
	}
	r.ignored, r.filtered = build(r.ignores), build(r.filters)
}

func (r *rules) match(name string, isDir bool) gitignore.MatchResult {
	r.compiling.Do(r.compile)
	if isDir {
		name += "/"
	}
	return r.ignored.MatchDetail(r.fold(name))
}

// HasFilter reports whether git would pass the file through a filter such as git-crypt or LFS.
func (f File) HasFilter() bool {
	f.rules.compiling.Do(f.rules.compile)
	return f.rules.filtered.MatchPath(f.rules.fold(f.Path), false)
}
