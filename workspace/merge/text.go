package merge

import (
	"bytes"
	"strings"

	"openclaw-ws/openclaw/gitops/lines"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/workspace"
)

// Text merges two edits of a file's content, and reports whether that was possible. The result is encoded as ours is.
func Text(name string, base, ours, theirs []byte) ([]byte, bool) {
	var sides [3]string
	for i, data := range [][]byte{base, ours, theirs} {
		sides[i] = text.Decode(data)
		if strings.Contains(sides[i], "\x00") || !bytes.Equal(text.EncodeLike(data, sides[i]), data) {
			return nil, false
		}
	}
	isNotes := workspace.IsNotes(name)
	for _, i := range []int{0, 2} { // an editor on another system may have changed every line ending
		if own, other := text.Newline(sides[1]), text.Newline(sides[i]); isNotes && own != other {
			sides[i] = strings.ReplaceAll(sides[i], other, own)
		}
	}
	merged, clean := lines.Merge(sides[0], sides[1], sides[2], isNotes)
	return text.EncodeLike(ours, merged), clean
}
