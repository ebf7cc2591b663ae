// Package json5 reads JSON5 and edits it in place. Every value keeps its position, so that
// an edit changes only its own bytes; no library that does this was found.
package json5

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// MaxDepth bounds nesting.
const MaxDepth = 200

// Kind is a value's type.
type Kind int

// The kinds of value.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

// Value is a parsed value. The methods that read it accept nil, which stands for a missing one.
type Value struct {
	Kind     Kind
	Text     string   // a string's content, or a literal as written
	Key      string   // its name, in an object
	Children []*Value // of an array or object
	File     string   // the name given to Parse

	parent               *Value
	keyStart, start, end int
	comma                int // the position of the comma after it, or 0
}

// SyntaxError says where and why a file does not parse.
type SyntaxError struct {
	File         string
	Line, Column int
	Cause        string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("%s:%d:%d: %s (line %[2]d, column %[3]d)", e.File, e.Line, e.Column, e.Cause)
}

type parser struct {
	file, source string
	at           int
}

// Parse reads one JSON5 value.
func Parse(file, source string) (*Value, error) {
	p := &parser{file: file, source: source}
	value, err := p.value(0)
	if err == nil {
		err = p.skip()
	}
	if err == nil && p.at < len(source) {
		err = p.expected("the end of the file")
	}
	if err != nil {
		return nil, err
	}
	return value, nil
}

func (p *parser) fail(cause string) error {
	before := p.source[:p.at]
	column := 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
	return &SyntaxError{p.file, 1 + strings.Count(before, "\n"), column, cause}
}

func (p *parser) expected(what string) error {
	if p.at == len(p.source) {
		return p.fail("expected " + what + ", but the file ends")
	}
	r, _ := utf8.DecodeRuneInString(p.source[p.at:])
	if strings.ContainsRune("“”‘’：，｛｝", r) {
		return p.fail(fmt.Sprintf("expected %s, found the full-width or typographic %q", what, r))
	}
	return p.fail(fmt.Sprintf("expected %s, found %q", what, r))
}

func (p *parser) take(c byte) bool {
	found := p.at < len(p.source) && p.source[p.at] == c
	if found {
		p.at++
	}
	return found
}

func isLineBreak(r rune) bool { return r == '\n' || r == '\r' || r == '\u2028' || r == '\u2029' }

// skip passes over white space and comments.
func (p *parser) skip() error {
	for {
		rest := strings.TrimLeftFunc(p.source[p.at:], func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
		p.at = len(p.source) - len(rest)
		switch {
		case strings.HasPrefix(rest, "//"):
			p.at = len(p.source) - len(strings.TrimLeftFunc(rest, func(r rune) bool { return !isLineBreak(r) }))
		case strings.HasPrefix(rest, "/*"):
			n := strings.Index(rest[2:], "*/")
			if n < 0 {
				return p.fail("this comment is never closed")
			}
			p.at += n + 4
		default:
			return nil
		}
	}
}

var number = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[+-]?(?:Infinity|NaN|0[xX][0-9a-fA-F]+|(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?)$`)
})

func (p *parser) value(depth int) (_ *Value, err error) {
	if err := p.skip(); err != nil {
		return nil, err
	}
	v := &Value{File: p.file, start: p.at, keyStart: p.at}
	switch {
	case depth >= MaxDepth:
		err = p.fail(fmt.Sprintf("nested deeper than the limit of %d", MaxDepth))
	case p.take('{'):
		v.Kind, err = Object, p.children(v, '}', depth)
	case p.take('['):
		v.Kind, err = Array, p.children(v, ']', depth)
	case p.take('"'), p.take('\''):
		v.Kind = String
		v.Text, err = p.quoted()
	default:
		rest := strings.TrimLeft(p.source[p.at:], "+-.0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
		switch v.Text = p.source[p.at : len(p.source)-len(rest)]; {
		case v.Text == "true" || v.Text == "false":
			v.Kind = Bool
		case v.Text == "null":
		case number().MatchString(v.Text):
			v.Kind = Number
		default:
			return nil, p.expected("a value")
		}
		p.at += len(v.Text)
	}
	v.end = p.at
	return v, err
}

func (p *parser) children(parent *Value, closer byte, depth int) error {
	for {
		if err := p.skip(); err != nil || p.take(closer) {
			return err
		}
		start, key := p.at, ""
		if closer == '}' {
			var err error
			if key, err = p.key(); err != nil {
				return err
			}
		}
		child, err := p.value(depth + 1)
		if err != nil {
			return err
		}
		child.Key = key
		child.keyStart = start
		child.parent = parent
		parent.Children = append(parent.Children, child)
		if err := p.skip(); err != nil || p.take(closer) {
			return err
		}
		child.comma = p.at
		if !p.take(',') {
			return p.expected("a comma or " + string(closer))
		}
	}
}

func (p *parser) key() (key string, err error) {
	if p.take('"') || p.take('\'') {
		key, err = p.quoted()
	} else {
		key, err = p.identifier()
	}
	if err == nil {
		err = p.skip()
	}
	if err == nil && !p.take(':') {
		err = p.expected("a colon")
	}
	return key, err
}

func (p *parser) identifier() (string, error) {
	var name strings.Builder
	for {
		r, size := utf8.DecodeRuneInString(p.source[p.at:])
		if strings.HasPrefix(p.source[p.at:], `\u`) {
			r, size = p.hex(p.at+2, 4), 6
		}
		starts := r == '$' || r == '_' || unicode.In(r, unicode.L, unicode.Nl)
		continues := r == '\u200c' || r == '\u200d' || unicode.In(r, unicode.Nd, unicode.Mn, unicode.Mc, unicode.Pc)
		if !starts && name.Len() == 0 {
			return "", p.expected("a key")
		} else if !starts && !continues {
			return name.String(), nil
		}
		name.WriteRune(r)
		p.at += size
	}
}

// hex reads n hexadecimal digits at at, or gives -1.
func (p *parser) hex(at, n int) rune {
	if at+n <= len(p.source) {
		if code, err := strconv.ParseUint(p.source[at:at+n], 16, 16); err == nil {
			return rune(code)
		}
	}
	return -1
}

// quoted reads a string whose opening quote was just taken.
func (p *parser) quoted() (string, error) {
	quote := p.source[p.at-1]
	var out []byte
	for !p.take(quote) {
		switch {
		case p.at == len(p.source) || p.source[p.at] == '\n' || p.source[p.at] == '\r':
			return "", p.fail("this string is not closed")
		case p.take('\\'):
			r, err := p.escape()
			if err != nil {
				return "", err
			} else if r >= 0 {
				out = utf8.AppendRune(out, r)
			}
		default:
			out = append(out, p.source[p.at])
			p.at++
		}
	}
	return string(out), nil
}

// escape reads what follows a backslash. A continued line gives -1.
func (p *parser) escape() (rune, error) {
	r, size := utf8.DecodeRuneInString(p.source[p.at:])
	p.at += size
	switch i := strings.IndexRune("bfnrtv0", r); {
	case isLineBreak(r):
		if r == '\r' {
			p.take('\n')
		}
		return -1, nil
	case r == 'x' || r == 'u':
		digits := 2 + 2*strings.IndexRune("xu", r)
		r = p.hex(p.at, digits)
		if r < 0 {
			break
		}
		p.at += digits
		if utf16.IsSurrogate(r) && strings.HasPrefix(p.source[p.at:], `\u`) && p.hex(p.at+2, 4) >= 0xdc00 {
			r, p.at = utf16.DecodeRune(r, p.hex(p.at+2, 4)), p.at+6
		}
		return r, nil
	case r >= '1' && r <= '9', r == '0' && p.at < len(p.source) && p.source[p.at]-'0' < 10:
	case i >= 0:
		return rune("\b\f\n\r\t\v\x00"[i]), nil
	default:
		return r, nil
	}
	return 0, p.fail(`this is not a valid escape (write a backslash as \\)`)
}
