package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// SyncTree makes everything under dir durable. One syncfs replaces an fsync for each file.
func SyncTree(dir string) error {
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer file.Close()
	return os.NewSyscallError("syncfs", unix.Syncfs(int(file.Fd())))
}
