package enrol

import (
	"bytes"
	"io"
	"sync"
	"unicode"
	"unicode/utf8"
)

// mentions finds the files that name the old home folder, as they are written.
type mentions struct {
	home  []byte
	mu    sync.Mutex
	files []string
}

func (m *mentions) tap(path string) io.Writer {
	if m.home == nil {
		return nil
	}
	return &mentionWriter{mentions: m, path: path}
}

type mentionWriter struct {
	*mentions
	path  string
	tail  []byte // a mention may straddle two writes
	found bool
}

func (w *mentionWriter) Write(p []byte) (int, error) {
	n := len(w.home)
	if !w.found && (w.names(append(w.tail, p[:min(n+1, len(p))]...), len(p) <= n) || w.names(p, true)) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.found, w.files = true, append(w.files, w.path)
	}
	w.tail = append(w.tail[:0], p[max(0, len(p)-n):]...)
	return len(p), nil
}

// names reports whether data has the home folder, and not merely a longer name that starts like it.
func (w *mentionWriter) names(data []byte, atEnd bool) bool {
	for {
		_, rest, found := bytes.Cut(data, w.home)
		if !found || len(rest) == 0 {
			return found && atEnd
		}
		if !continuesName(rune(rest[0])) {
			return true
		}
		data = rest
	}
}

func continuesName(next rune) bool {
	isAlphanumeric := next < utf8.RuneSelf && (unicode.IsLetter(next) || unicode.IsDigit(next))
	return isAlphanumeric || next == '_' || next == '-'
}
