package lines

import (
	"strings"

	format "github.com/go-git/go-git/v5/plumbing/format/diff"
	"github.com/go-git/go-git/v5/utils/diff"
	"github.com/sergi/go-diff/diffmatchpatch"
)

// Unified returns the hunks, with context, that turn one text into another.
func Unified(from, to string) string {
	var p textPatch
	for _, difference := range diff.DoWithTimeout(from, to, diffTimeout) {
		p = append(p, chunk{difference})
	}
	var out strings.Builder
	_ = format.NewUnifiedEncoder(&out, format.DefaultContextLines).Encode(p) // a Builder never fails
	return out.String()
}

// textPatch is one nameless file's changes, for which go-git's encoder writes no header.
type textPatch []format.Chunk

func (p textPatch) FilePatches() []format.FilePatch { return []format.FilePatch{p} }
func (p textPatch) Message() string                 { return "" }
func (p textPatch) IsBinary() bool                  { return false }
func (p textPatch) Files() (from, to format.File)   { return nil, nil }
func (p textPatch) Chunks() []format.Chunk          { return p }

type chunk struct{ difference diffmatchpatch.Diff }

func (c chunk) Content() string { return c.difference.Text }

func (c chunk) Type() format.Operation {
	switch c.difference.Type {
	case diffmatchpatch.DiffInsert:
		return format.Add
	case diffmatchpatch.DiffDelete:
		return format.Delete
	}
	return format.Equal
}
