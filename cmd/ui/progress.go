package ui

import (
	"fmt"
	"io"
	"sync"
	"time"
)

// progress is one line on a terminal that is drawn over and over. Short work never shows it.
type progress struct {
	mu    sync.Mutex
	next  time.Time
	shown bool
}

// Progress says how much of a step is done. A total of 0 is unknown. It may be called from many goroutines.
func (p *Printer) Progress(step string, done, total int) {
	if !p.err.terminal || p.Quiet || p.JSON || !p.progress.mu.TryLock() {
		return
	}
	defer p.progress.mu.Unlock()
	now := time.Now()
	if p.progress.next.IsZero() {
		p.progress.next = now.Add(200 * time.Millisecond)
	}
	if now.Before(p.progress.next) {
		return
	}
	p.progress.next, p.progress.shown = now.Add(80*time.Millisecond), true
	if total > 0 {
		fmt.Fprintf(p.err, "\r%s %s %d/%d\x1b[K", Bar(done, total), step, done, total)
	} else {
		fmt.Fprintf(p.err, "\r%s %d\x1b[K", step, done)
	}
}

func (p *progress) clear(w io.Writer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shown {
		fmt.Fprint(w, "\r\x1b[K")
	}
	p.shown, p.next = false, time.Time{}
}

// Prompt asks a question, and leaves the cursor after it.
func (p *Printer) Prompt(question string) {
	p.progress.clear(p.err)
	fmt.Fprint(p.err, harmless(question, ""))
}
