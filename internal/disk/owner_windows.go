package disk

import (
	"path/filepath"
	"strings"
)

// Adopt does nothing: a new file inherits its folder's access list.
func Adopt(string) {}

// OwnLike does nothing, for the same reason.
func OwnLike(_, _ string) {}

// OwnTreeLike does nothing, for the same reason.
func OwnTreeLike(_, _ string) {}

// SameDevice reports whether two paths lie on one drive.
func SameDevice(a, b string) bool {
	return strings.EqualFold(filepath.VolumeName(a), filepath.VolumeName(b))
}
