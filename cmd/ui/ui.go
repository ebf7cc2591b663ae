// Package ui writes text, JSON, colour and progress. It knows nothing of what it shows.
package ui

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// Style is a terminal colour or weight.
type Style string

// The styles.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Span is text in one style.
type Span struct {
	Style Style
	Text  string
}

// Of returns text in this style.
func (s Style) Of(text string) Span { return Span{s, text} }

type stream struct {
	*os.File
	terminal, colour bool
}

// Printer writes results to stdout, and all else to stderr.
type Printer struct {
	JSON, Quiet bool
	Rename      *strings.Replacer // if set, it respells the commands in remedies
	out, err    stream
	progress    progress
	emitted     bool
}

// New returns a printer on the process's streams.
func New(stdout, stderr *os.File, allowColour bool) *Printer {
	open := func(file *os.File) stream {
		terminal := term.IsTerminal(int(file.Fd()))
		return stream{file, terminal && enableEscapes(file), terminal && allowColour}
	}
	return &Printer{out: open(stdout), err: open(stderr)}
}

// harmless spells out the characters that a terminal would obey rather than show, except those in keep.
func harmless(text, keep string) string {
	obeyed := func(r rune) bool {
		return (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == utf8.RuneError) && !strings.ContainsRune(keep, r)
	}
	if !strings.ContainsFunc(text, obeyed) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if obeyed(r) {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func (p *Printer) write(to stream, spans []Span) {
	p.progress.clear(p.err)
	var line strings.Builder
	for _, span := range spans {
		if text := harmless(span.Text, "\t"); to.terminal && to.colour && span.Style != Plain {
			line.WriteString("\x1b[" + string(span.Style) + "m" + text + "\x1b[0m")
		} else {
			line.WriteString(text)
		}
	}
	fmt.Fprintln(to, strings.TrimRight(line.String(), " "))
}

// Line writes one line of a result.
func (p *Printer) Line(spans ...Span) {
	if !p.Quiet {
		p.Important(spans...)
	}
}

// Text writes one plain line of a result.
func (p *Printer) Text(text string) { p.Line(Plain.Of(text)) }

// Done writes a line that reports success.
func (p *Printer) Done(text string) { p.Line(Green.Of("✓ "), Plain.Of(text)) }

// Important writes a line of a result that --quiet does not hide.
func (p *Printer) Important(spans ...Span) {
	if !p.JSON {
		p.write(p.out, spans)
	}
}

// Attention writes a part of a result that needs the user.
func (p *Printer) Attention(message, remedy string) {
	if !p.JSON {
		p.pair(p.out, Yellow.Of("! "), message, remedy)
	}
}

// Notice writes something that is good to know.
func (p *Printer) Notice(message, remedy string) {
	if !p.Quiet && !p.JSON {
		p.pair(p.err, Cyan.Of("note: "), message, remedy)
	}
}

// Error writes a failure.
func (p *Printer) Error(message, remedy string) { p.pair(p.err, Red.Of("error: "), message, remedy) }

// Advice writes a line of a result that names a command to run.
func (p *Printer) Advice(text string) { p.Text(p.respell(text)) }

func (p *Printer) pair(to stream, mark Span, message, remedy string) {
	p.write(to, []Span{mark, Plain.Of(message)})
	if remedy != "" {
		p.write(to, []Span{Dim.Of("  → "), Plain.Of(p.respell(remedy))})
	}
}

func (p *Printer) respell(text string) string {
	if p.Rename == nil {
		return text
	}
	return p.Rename.Replace(text)
}

// Content returns where a file's content goes: unchanged into a pipe, and made harmless for a terminal.
func (p *Printer) Content() io.Writer {
	switch {
	case p.JSON:
		return io.Discard
	case p.out.terminal:
		return &contentWriter{out: p.out}
	}
	return p.out
}

type contentWriter struct {
	out     io.Writer
	partial []byte // the start of a character that the next write completes
}

func (w *contentWriter) Write(data []byte) (int, error) {
	text := append(w.partial, data...) //nolint:gocritic // partial is replaced below
	end := len(text)
	for i := max(0, end-utf8.UTFMax+1); i < len(text); i++ {
		if utf8.RuneStart(text[i]) && !utf8.FullRune(text[i:]) {
			end = i
			break
		}
	}
	_, err := io.WriteString(w.out, harmless(strings.ReplaceAll(string(text[:end]), "\r\n", "\n"), "\t\n"))
	w.partial = text[end:]
	return len(data), err
}

// Emit writes the command's one JSON document, if that was asked for and has not been done.
func (p *Printer) Emit[T any](document T) {
	if !p.JSON || p.emitted {
		return
	}
	p.emitted = true
	encoder := json.NewEncoder(p.out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(document) // if stdout is gone there is nobody to tell
}
