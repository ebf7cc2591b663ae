package disk

import "io/fs"

// PlainMode says what a Windows reparse point is to us, where Go calls it irregular. A junction
// has a target, and is a link. A OneDrive placeholder is the file or folder that it stands for.
func PlainMode(mode fs.FileMode, hasTarget func() bool) fs.FileMode {
	switch {
	case mode&fs.ModeIrregular == 0:
		return mode
	case hasTarget():
		return mode.Perm() | fs.ModeSymlink
	}
	return mode &^ fs.ModeIrregular
}
