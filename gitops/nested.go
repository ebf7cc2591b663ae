package gitops

import (
	"path/filepath"
	"strings"

	"openclaw-ws/openclaw/internal/disk"
)

// Submodules lists the paths that the .gitmodules file in root declares.
func Submodules(root string) []string {
	config, _ := ReadConfig(filepath.Join(root, ".gitmodules")) // a broken file declares none
	var paths []string
	for _, setting := range config {
		if setting.Section == "submodule" && setting.Name == "path" {
			paths = append(paths, strings.TrimSuffix(setting.Value, "/"))
		}
	}
	return paths
}

// DirOf returns the git folder of the files in dir. A submodule's .git is a file that says where that is.
func DirOf(dir string) string {
	gitDir := filepath.Join(dir, ".git")
	pointer, _ := disk.ReadOptional(gitDir) // a folder gives nothing
	target, isPointer := strings.CutPrefix(string(pointer), "gitdir:")
	if !isPointer {
		return gitDir
	}
	target = strings.TrimSpace(target)
	if filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(dir, target)
}

// HeadOf returns the commit that is checked out in dir, or zero.
func HeadOf(dir string) Hash {
	repo := &Repo{Dir: DirOf(dir)}
	ref, err := repo.HeadRef()
	if err != nil {
		ref = "HEAD"
	}
	hash, _ := repo.Ref(ref)
	return hash
}
