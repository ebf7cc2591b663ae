// Package secrets finds credentials: a path and bytes go in, findings come out. It never uses the network.
package secrets

import (
	"bytes"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Finding is a place that holds a secret. It never holds the secret itself.
type Finding struct {
	Path        string `json:"path"`
	Line        int    `json:"line"` // 0 for the file's name
	Rule        string `json:"rule"`
	Fingerprint string `json:"fingerprint"`
}

// Place spells where it is, as PATH:LINE or, for a file's name, PATH.
func (f Finding) Place() string {
	if f.Line == 0 {
		return f.Path
	}
	return f.Path + ":" + strconv.Itoa(f.Line)
}

// Scanner scans. It is safe for concurrent use if its functions are.
type Scanner struct {
	// Key returns the secret that fingerprints are made with, so that a printed
	// fingerprint cannot be used to test guesses. It is called only on a finding.
	Key func() []byte
	// Allowed, if set, drops the findings for which it is true.
	Allowed func(finding Finding, value string) bool
}

const (
	chunkSize   = 1 << 20
	overlap     = 64 << 10 // each chunk repeats this much of the one before
	maxFindings = 1000     // for one file
)

// Digest names one value in one file, the same on every machine. It is what an allow list
// stores, beside a value that is then backed up in the clear.
func Digest(path, value string) string {
	key, _ := pbkdf2.Key(sha256.New, value, []byte("openclaw-ws allow\x00"+path), 10_000, 16) // fails only for a bad length
	return hex.EncodeToString(key)
}

func (s *Scanner) report(findings []Finding, path string, line int, rule, value string) []Finding {
	if len(findings) >= maxFindings {
		return findings
	}
	mac := hmac.New(sha256.New, s.Key())
	mac.Write([]byte(path + "\x00" + value))
	finding := Finding{Path: path, Line: line, Rule: rule, Fingerprint: hex.EncodeToString(mac.Sum(nil)[:8])}
	if s.Allowed != nil && s.Allowed(finding, strings.Clone(value)) {
		return findings
	}
	finding.Path = Mask("", path)
	if slices.Contains(findings, finding) {
		return findings
	}
	return append(findings, finding)
}

// Name scans a path: for the name of a credential file, and for a secret written into it.
func (s *Scanner) Name(path string) []Finding {
	var findings []Finding
	if IsCredentialFile(path) {
		findings = s.report(findings, path, 0, CredentialFileRule, "")
	}
	for _, m := range findOrHold(document{text: path}) {
		findings = s.report(findings, path, 0, m.rule, m.value)
	}
	return findings
}

// File scans a path and the content that fill writes.
func (s *Scanner) File(path string, fill func(io.Writer) error) ([]Finding, error) {
	raw := s.newStream(path, s.Name(path))
	split := &splitter{raw: raw}
	err := fill(split)
	findings := raw.finish()
	if split.decoded != nil {
		_ = split.decoder.Close() // its writer never fails
		known := findings
		for _, finding := range split.decoded.finish() {
			if !slices.ContainsFunc(known, func(f Finding) bool { return f.Fingerprint == finding.Fingerprint }) {
				findings = append(findings, finding)
			}
		}
	}
	return findings, err
}

// Text scans something that is no file, such as a commit message.
func (s *Scanner) Text(name, text string) []Finding {
	stream := s.newStream(name, nil)
	_, _ = stream.Write([]byte(text)) // never fails
	return stream.finish()
}

// Mask returns text with each secret replaced. name says what kind of file it is.
func Mask(name, text string) string {
	var out strings.Builder
	var repeats []string // a value that is known by its label may also stand without one
	at := 0
	for _, m := range findOrHold(document{path: name, text: text}) {
		if len(m.value) >= 6 {
			repeats = append(repeats, m.value, "[secret]")
		}
		if m.start >= at {
			out.WriteString(text[at:m.start] + "[secret]")
		}
		at = max(at, m.end)
	}
	if len(repeats) == 0 {
		return out.String() + text[at:]
	}
	return strings.NewReplacer(repeats...).Replace(out.String() + text[at:])
}

// Span is where a secret stands in a text.
type Span struct {
	Start, End int
	Value      string // it differs from the text there if that is encoded
}

// Spans lists the secrets in a text. name says what kind of file it is.
func Spans(name, text string) []Span {
	var spans []Span
	for _, m := range findOrHold(document{path: name, text: text}) {
		spans = append(spans, Span{m.start, m.end, m.value})
	}
	return spans
}

// splitter feeds the bytes to raw and, after a UTF-16 mark, their decoding to a second stream.
// Both are scanned, because tools append UTF-8 to UTF-16 files.
type splitter struct {
	raw, decoded *stream
	decoder      io.WriteCloser
	head         []byte
}

func (s *splitter) Write(p []byte) (int, error) {
	rest := p
	if len(s.head) < 2 {
		n := min(2-len(s.head), len(p))
		s.head, rest = append(s.head, p[:n]...), p[n:]
		if mark := string(s.head); mark == "\xff\xfe" || mark == "\xfe\xff" {
			s.raw.narrowOnly, s.decoded = true, s.raw.scanner.newStream(s.raw.path, nil)
			s.decoder = transform.NewWriter(s.decoded, unicode.BOMOverride(transform.Nop))
			_, _ = s.decoder.Write(s.head)
		}
	}
	if s.decoder != nil {
		_, _ = s.decoder.Write(rest)
	}
	return s.raw.Write(p)
}

// stream scans in overlapping chunks. Each chunk reports what starts between the
// middles of its overlaps, so every secret is seen whole, once.
type stream struct {
	scanner    *Scanner
	path       string
	narrowOnly bool
	buffer     *bytes.Buffer
	line       int // of the buffer's first byte
	from       int
	findings   []Finding
}

var chunks = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func (s *Scanner) newStream(path string, findings []Finding) *stream {
	buffer := chunks.Get().(*bytes.Buffer)
	buffer.Reset()
	return &stream{scanner: s, path: path, buffer: buffer, line: 1, findings: findings}
}

func (s *stream) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		if s.buffer.Len() == chunkSize {
			s.scan(chunkSize - overlap/2)
			chunk := s.buffer.Bytes()
			s.line, s.from = s.line+bytes.Count(chunk[:chunkSize-overlap], []byte("\n")), overlap/2
			s.buffer.Truncate(copy(chunk, chunk[chunkSize-overlap:]))
		}
		n := min(len(rest), chunkSize-s.buffer.Len())
		s.buffer.Write(rest[:n])
		rest = rest[n:]
	}
	return len(p), nil
}

func (s *stream) scan(until int) {
	if len(s.findings) >= maxFindings {
		return
	}
	// A view, not a copy: report clones the only part that outlives this call.
	text := unsafe.String(unsafe.SliceData(s.buffer.Bytes()), s.buffer.Len())
	line, counted := s.line, 0
	for _, m := range findOrHold(document{path: s.path, text: text, narrowOnly: s.narrowOnly}) {
		startsInWindow := m.start >= s.from && m.start < until
		if startsInWindow || m.end-m.start == len(text) {
			line, counted = line+strings.Count(text[counted:m.start], "\n"), m.start
			s.findings = s.scanner.report(s.findings, s.path, line, m.rule, m.value)
		}
	}
}

func (s *stream) finish() []Finding {
	s.scan(chunkSize)
	chunks.Put(s.buffer)
	return s.findings
}
