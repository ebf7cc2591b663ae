package disk

import (
	"io/fs"
	"testing"
)

func TestPlainMode(t *testing.T) {
	for name, test := range map[string]struct {
		mode, want fs.FileMode
		hasTarget  bool
	}{
		"a junction":        {mode: fs.ModeIrregular | 0o666, want: fs.ModeSymlink | 0o666, hasTarget: true},
		"a OneDrive file":   {mode: fs.ModeIrregular | 0o666, want: 0o666},
		"a OneDrive folder": {mode: fs.ModeIrregular | fs.ModeDir | 0o777, want: fs.ModeDir | 0o777},
		"a socket":          {mode: fs.ModeSocket, want: fs.ModeSocket},
	} {
		if got := PlainMode(test.mode, func() bool { return test.hasTarget }); got != test.want {
			t.Errorf("%s is %v", name, got)
		}
	}
}
