package remote

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"time"

	"openclaw-ws/openclaw/internal/fault"
)

// meter reports how much has been read, and remembers a failure.
type meter struct {
	io.Reader
	report func(total int)
	total  int
	err    error
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.total += n
	m.report(m.total)
	if err != nil && !errors.Is(err, io.EOF) {
		m.err = err
	}
	return n, err
}

// tail keeps the end of what a server or ssh says.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-2000):]
	return len(p), nil
}

// quoted returns the text on one line, to be appended to a message.
func (t *tail) quoted() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if words := strings.Fields(string(t.text)); len(words) > 0 {
		return ": " + strings.Join(words, " ")
	}
	return ""
}

// watchdog cancels its context when the other side is silent for too long.
type watchdog struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer
	limit  time.Duration
}

func newWatchdog(ctx context.Context, host string, limit time.Duration) *watchdog {
	w := &watchdog{limit: limit}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	w.timer = time.AfterFunc(limit, func() {
		w.cancel(fault.Errorf("timed out waiting for %s", host).
			Fix("check the network and the server; for a slow link, raise it with `openclaw config set ws.timeout 2m`"))
	})
	return w
}

func (w *watchdog) stop() {
	w.timer.Stop()
	w.cancel(context.Canceled)
}

// watch returns r with the clock restarted by every read.
func (w *watchdog) watch(r io.Reader) io.Reader {
	limit := w.limit
	return &meter{Reader: r, report: func(int) { w.timer.Reset(limit) }}
}
