//go:build unix

package disk

import (
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

var isRoot = sync.OnceValue(func() bool { return os.Geteuid() == 0 })

// Adopt gives what root has just created to the owner of its folder. Otherwise one command run with
// sudo would leave files that the agent's own user cannot write.
func Adopt(path string) {
	if isRoot() {
		OwnLike(path, filepath.Dir(path))
	}
}

// OwnLike gives path the owner of model, as far as this process may.
func OwnLike(path, model string) {
	if uid, gid, ok := otherOwner(model); ok {
		_ = os.Lchown(path, uid, gid) // some file systems have no owners
	}
}

// OwnTreeLike is OwnLike for a folder and all in it.
func OwnTreeLike(dir, model string) {
	uid, gid, ok := otherOwner(model)
	if !ok {
		return
	}
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error { // nothing stops it
		_ = os.Lchown(path, uid, gid)
		return nil
	})
}

// otherOwner returns whose a path is, if this process is root and the owner is not.
func otherOwner(path string) (uid, gid int, ok bool) {
	if !isRoot() {
		return 0, 0, false
	}
	var raw syscall.Stat_t
	if err := syscall.Stat(path, &raw); err != nil {
		return 0, 0, false
	}
	return int(raw.Uid), int(raw.Gid), raw.Uid != 0 || raw.Gid != 0
}

// SameDevice reports whether two paths lie on one file system.
func SameDevice(a, b string) bool {
	var first, second syscall.Stat_t
	return syscall.Stat(a, &first) == nil && syscall.Stat(b, &second) == nil && first.Dev == second.Dev
}
