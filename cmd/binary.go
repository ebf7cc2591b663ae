package cmd

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/host"
)

// lastingBinary returns a path of this program for hooks and services. A binary
// that `go run` built is about to vanish, so it is copied to the data folder.
func lastingBinary(h host.Host) (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	dir := filepath.Base(filepath.Dir(path))
	isInBuildCache := len(dir) == 66 && strings.HasSuffix(dir, "-d")
	if strings.Contains(path, "go-build") || isInBuildCache {
		lasting := filepath.Join(h.DataDir(), "bin", "openclaw"+filepath.Ext(path))
		return lasting, disk.Copy(path, lasting)
	}
	// A package manager's link outlives the versioned file behind it.
	if invoked, err := exec.LookPath(os.Args[0]); err == nil && sameFile(invoked, path) {
		return host.Expand("", invoked), nil
	}
	return path, nil
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
