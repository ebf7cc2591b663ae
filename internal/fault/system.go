package fault

import (
	"errors"
	"io/fs"
	"syscall"
)

// systemRemedy covers the failures that any file operation can meet.
func systemRemedy(err error) string {
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return "free some space on that disk, then run the command again"
	case errors.Is(err, syscall.EROFS):
		return "mount that disk for writing, then run the command again"
	case errors.Is(err, fs.ErrPermission):
		return "give your user access to that path, then run the command again"
	}
	return ""
}
