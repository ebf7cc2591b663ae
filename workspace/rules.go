package workspace

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/git-pkgs/gitignore"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/names"
	"openclaw-ws/openclaw/templates"
)

// blockSource stands for our block among the sources of rules.
const blockSource = "the openclaw block"

// layer is one file of patterns, which apply below dir.
type layer struct{ patterns, dir, source string }

// rules are the patterns in force in a folder, weakest first. They are compiled when first
// needed, and a file that is already backed up never needs them.
type rules struct {
	ignores, attributes []layer
	choices             Choices
	foldCase            bool

	compiling                sync.Once
	ignored, block           *gitignore.Matcher
	filtered, filteredForLFS *gitignore.Matcher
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
	var layers []layer
	for _, file := range []string{
		options.GlobalIgnore, w.File(".git/info/exclude"), w.File(IgnoreFile),
		options.GlobalAttributes, w.File(".gitattributes"), w.File(".git/info/attributes"), w.File(ChoicesFile),
	} {
		l, err := readLayer(file, "", file)
		if err != nil {
			return nil, err
		}
		layers = append(layers, l)
	}
	own, choices := &layers[2], cmp.Or(layers[6].patterns, options.SavedChoices)
	// Our block applies whatever has become of .gitignore, and is the weakest of all, so that every rule of the user's wins.
	before, block, after := splitBlock(own.patterns)
	own.patterns = before + strings.Repeat("\n", strings.Count(block, "\n")) + after
	ours := layer{templates.Read("gitignore"), "", blockSource}
	typedInside := layer{addedToBlock(block), "", own.source}
	return &rules{
		ignores: slices.Concat([]layer{ours, typedInside}, layers[:3]), attributes: withFilters(layers[3:6]),
		choices: ParseChoices(choices), foldCase: options.FoldCase,
	}, nil
}

// withFilters keeps the layers of attributes that say anything of a filter.
func withFilters(layers []layer) []layer {
	return slices.DeleteFunc(slices.Clone(layers), func(l layer) bool { return !strings.Contains(l.patterns, "filter") })
}

// with adds a file of ignore rules or attributes that applies below dir.
func (r *rules) with(root, dir, file string) (*rules, error) {
	l, err := readLayer(filepath.Join(root, file), dir, file)
	if err != nil || l.patterns == "" {
		return r, err
	}
	next := &rules{ignores: slices.Clip(r.ignores), attributes: slices.Clip(r.attributes), choices: r.choices, foldCase: r.foldCase}
	if strings.HasSuffix(file, "attributes") {
		next.attributes = append(next.attributes, withFilters([]layer{l})...)
	} else {
		next.ignores = append(next.ignores, l)
	}
	return next, nil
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
	r.ignored = build(r.ignores)
	if len(r.choices) > 0 {
		r.block = build(r.ignores[:1])
	}
	r.filtered = build(filterPatterns(r.attributes, func(string) bool { return true }))
	r.filteredForLFS = build(filterPatterns(r.attributes, func(filter string) bool { return filter == "lfs" }))
}

// match applies git's rules alone. A folder's path ends in a slash.
func (r *rules) match(name string) gitignore.MatchResult {
	r.compiling.Do(r.compile)
	return r.ignored.MatchDetail(r.fold(name))
}

// omission returns why a path is left out, if it is. A copy that we made is left out with its source.
func (r *rules) omission(name string) (Omission, bool) {
	omission, isOut := r.ownOmission(name)
	if source := names.Original(name); !isOut && source != name && !r.choices.Includes(name) {
		omission, isOut = r.ownOmission(source)
	}
	omission.Path = name
	return omission, isOut
}

func (r *rules) ownOmission(name string) (Omission, bool) {
	match := r.match(name)
	choice, isChosen := r.choices.about(name)
	switch {
	case isChosen && !choice.includes:
		return Omission{Reason: choice.rule, Cause: ByChoice}, true
	case isChosen:
		match = r.matchInIncluded(name, choice.folderAbove(name))
	}
	if match.Source == blockSource {
		return Omission{Reason: match.Pattern, Cause: ByDefault}, match.Ignored
	}
	return Omission{Reason: match.Pattern, Cause: ByRule}, match.Ignored
}

// matchInIncluded keeps credentials and caches out of a folder that the user included as a whole.
func (r *rules) matchInIncluded(name, folder string) gitignore.MatchResult {
	switch {
	case folder == "":
		return gitignore.MatchResult{}
	case r.block.Match(r.fold(folder) + "/"):
		name = name[len(folder)+1:]
	}
	return r.block.MatchDetail(r.fold(name))
}
