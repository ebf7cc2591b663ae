package disk

import (
	"cmp"
	"os"
	"time"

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

// SyncAlong writes dir out while it is being filled, until stop is called, so that the SyncTree after it has little left to wait for.
func SyncAlong(dir string) (stop func() error) {
	done, failed := make(chan struct{}), make(chan error, 1)
	go func() {
		var err error
		for {
			select {
			case <-time.After(60 * time.Millisecond):
				err = cmp.Or(err, SyncTree(dir)) // the kernel reports a write error only once
			case <-done:
				failed <- err
				return
			}
		}
	}()
	return func() error {
		close(done)
		return <-failed
	}
}
