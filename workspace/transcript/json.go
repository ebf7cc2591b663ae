package transcript

import (
	"bufio"
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"io"
	"strings"
)

// shape counts what some JSON holds.
type shape struct {
	records       int // objects and arrays at the top
	sessions      int // records in the envelope of the runtime's session files
	messages      int // objects in which a user or a model says something
	replies       int // those of them in which a model does
	looseMessages int // objects in which anybody says something
	speech        int // objects with a text
	listsMessages bool

	size, messageBytes, looseBytes int64
}

// isMostly allows for the ids and times around each message in an export.
func (s shape) isMostly(bytes int64) bool { return bytes > 0 && 3*bytes >= s.size }

// field is a set of the things that an object's members say about it.
type field uint16

const (
	speaker     field = 1 << iota // a name or id of anyone
	chatRole                      // the role of a user or a model
	modelRole                     // the role of a model
	speech                        // what was said
	question                      // a prompt
	answer                        // the response to it
	envelope                      // the type of a record in a session file
	sessionPart                   // what such a record carries
	messageList
)

var fieldOfKey = map[string]field{
	"role": speaker, "speaker": speaker, "sender": speaker, "from": speaker, "author": speaker, "sender_id": speaker, "senderid": speaker,
	"chat_id": speaker, "chatid": speaker, "角色": speaker, "发送者": speaker, "user": speaker | question,
	"content": speech, "text": speech, "msg": speech, "parts": speech, "body": speech, "内容": speech, "消息": speech,
	"message": speech | sessionPart, "cwd": sessionPart, "messages": messageList, "chat_messages": messageList,
	"prompt": question, "human": question, "completion": answer, "response": answer, "assistant": answer, "reply": answer,
}

// fieldOfValue says what a string means under a key.
func fieldOfValue(key, value string) field {
	if key == "type" {
		switch value {
		case "session", "message", "user", "assistant":
			return envelope
		}
		return 0
	}
	switch strings.ToLower(value) {
	case "user", "human", "用户":
		return chatRole
	case "assistant", "model", "ai", "gpt", "bot", "助手":
		return chatRole | modelRole
	}
	return 0
}

// container is an object or array that is being read.
type container struct {
	isObject bool
	key      string // of the member whose value comes next
	hasKey   bool
	fields   field
	start    int64
	// The counts when it was opened, so that a message inside a message is not weighed twice.
	messageBytes, looseBytes int64
}

func (c *container) has(fields field) bool { return c.fields&fields == fields }

// shapeReader gathers a shape from tokens.
type shapeReader struct {
	shape
	open []container
}

// readJSON reads any number of values. After one that is broken, it goes on from the next line.
func readJSON(content io.Reader) shape {
	var reader shapeReader
	source := &lenientSource{lines: bufio.NewReader(content), atLineStart: true}
	options := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	decoder := new(jsontext.Decoder)
	for {
		decoder.Reset(source, options...)
		err := reader.readTokens(decoder)
		reader.closeAll(decoder.InputOffset())
		reader.size += decoder.InputOffset()
		if _, broken := errors.AsType[*jsontext.SyntacticError](err); !broken || errors.Is(err, io.ErrUnexpectedEOF) {
			return reader.shape
		}
		source.recover(decoder.UnreadBuffer())
	}
}

func (r *shapeReader) readTokens(decoder *jsontext.Decoder) error {
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return err
		}
		switch kind := token.Kind(); kind {
		case '{', '[':
			r.begin(kind == '{', decoder.InputOffset())
		case '}', ']':
			r.end(decoder.InputOffset())
		default:
			r.scalar(token)
		}
	}
}

func (r *shapeReader) begin(isObject bool, offset int64) {
	if len(r.open) == 0 {
		r.records++
	}
	r.open = append(r.open, container{isObject: isObject, start: offset, messageBytes: r.messageBytes, looseBytes: r.looseBytes})
}

func (r *shapeReader) scalar(token jsontext.Token) {
	if len(r.open) == 0 || !r.open[len(r.open)-1].isObject {
		return
	}
	object := &r.open[len(r.open)-1]
	if !object.hasKey {
		object.key, object.hasKey = strings.ToLower(token.String()), true
		object.fields |= fieldOfKey[object.key]
		return
	}
	object.hasKey = false
	if token.Kind() == '"' && (object.key == "type" || fieldOfKey[object.key]&speaker != 0) {
		object.fields |= fieldOfValue(object.key, token.String())
	}
}

func (r *shapeReader) end(offset int64) {
	closed := r.open[len(r.open)-1]
	r.open = r.open[:len(r.open)-1]
	r.count(closed, offset-closed.start)
	if len(r.open) == 0 {
		return
	}
	parent := &r.open[len(r.open)-1]
	parent.hasKey = false
	if parent.key == "author" { // "author": {"role": "user"}
		parent.fields |= closed.fields & (chatRole | modelRole)
	}
}

// closeAll counts what was read of a value that is broken or cut short.
func (r *shapeReader) closeAll(offset int64) {
	for len(r.open) > 0 {
		r.end(offset)
	}
}

func (r *shapeReader) count(object container, size int64) {
	if object.has(speech) {
		r.speech++
	}
	if object.has(messageList) {
		r.listsMessages = true
	}
	if object.has(envelope | sessionPart) {
		hasMessage := r.messageBytes > object.messageBytes
		if hasMessage || !object.has(speech) {
			r.sessions++
		}
	}
	if object.has(chatRole | speech) {
		r.messages++
		r.messageBytes = object.messageBytes + size
	}
	if object.has(modelRole | speech) {
		r.replies++
	}
	if object.has(speaker|speech) || object.has(question|answer) || object.has(envelope|speech) {
		r.looseMessages++
		r.looseBytes = object.looseBytes + size
	}
}

// lenientSource hands over a line at a time, without what people and Python add to JSON: comment
// lines, NaN and Infinity. Only shapes are counted, so it does no harm to replace those in strings too.
type lenientSource struct {
	lines       *bufio.Reader
	pending     []byte
	atLineStart bool
	skipping    bool // to the end of the line
}

func (s *lenientSource) Read(p []byte) (int, error) {
	for len(s.pending) == 0 {
		if err := s.nextPiece(); err != nil {
			return 0, err
		}
	}
	n := copy(p, s.pending)
	s.pending = s.pending[n:]
	return n, nil
}

// nextPiece takes the next line, or as much of it as is at hand.
func (s *lenientSource) nextPiece() error {
	if _, err := s.lines.Peek(1); err != nil {
		return err
	}
	piece, _ := s.lines.Peek(s.lines.Buffered()) // that much is there
	end := bytes.IndexAny(piece, "\r\n")
	if end >= 0 {
		piece = piece[:end+1]
	}
	_, _ = s.lines.Discard(len(piece))
	if start := bytes.TrimLeft(piece, " \t"); s.atLineStart {
		s.skipping = bytes.HasPrefix(start, []byte("#")) || bytes.HasPrefix(start, []byte("//"))
	}
	s.atLineStart = end >= 0
	if s.skipping {
		return nil
	}
	for _, word := range []string{"NaN", "Infinity"} {
		if bytes.Contains(piece, []byte(word)) {
			piece = bytes.ReplaceAll(piece, []byte(word), []byte("0"))
		}
	}
	s.pending = piece
	return nil
}

// recover drops the rest of a broken line. If the break came only with the start of a new record,
// the line before was cut short, and the new one is read again.
func (s *lenientSource) recover(unread []byte) {
	record := bytes.TrimLeft(unread, " \t\r\n")
	onNewLine := bytes.ContainsAny(unread[:len(unread)-len(record)], "\r\n")
	if onNewLine && bytes.HasPrefix(record, []byte("{")) {
		s.pending = append(bytes.Clone(record), s.pending...)
		return
	}
	s.pending, s.skipping = nil, true
}
