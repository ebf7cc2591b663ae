package snapshot

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/text"
)

// View is a state of the workspace as the agent has it: plain paths, however each file is stored.
type View struct {
	Commit gitops.Hash // zero for the live files
	Files  gitops.Files
	Read   func(gitops.File) (Text, error)
}

// Text is a file's content, as far as it can be known.
type Text struct {
	Content string
	Size    int
	Lines   int  // 0 if not known
	Binary  bool // or too large to compare
	Sealed  bool // it is in the vault, and there is no key at hand
}

// TextOf decodes what reading a file gave.
func TextOf(data []byte, err error) (Text, error) {
	if errors.Is(err, gitops.ErrTooLarge) {
		return Text{Binary: true, Size: 1}, nil
	}
	content := text.Decode(data)
	if strings.Contains(content, "\x00") {
		return Text{Binary: true, Size: len(data)}, err
	}
	return Text{Content: content, Size: len(data), Lines: strings.Count(content, "\n")}, err
}

// StoredText reads a version from a repository. An absent one is empty.
func StoredText(repo *gitops.Repo, version gitops.Version) (Text, error) {
	if !version.HasBlob() {
		return Text{Binary: version.Mode == gitops.Submodule}, nil
	}
	return TextOf(repo.Blob(version.Hash))
}

// blanks are what emptying a file leaves, with a shell's `echo >` or PowerShell's too.
var blanks = sync.OnceValue(func() (hashes []gitops.Hash) {
	for _, content := range []string{"", "\n", "\r\n", " \n", " \r\n", "\ufeff", "\ufeff\r\n", "\xff\xfe", "\xff\xfe\r\x00\n\x00"} {
		hashes = append(hashes, gitops.HashBlob([]byte(content)))
	}
	return hashes
})

// IsBlank reports whether content is empty, or just a line ending.
func IsBlank(content gitops.Hash) bool { return slices.Contains(blanks(), content) }
