package workspace

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"path"
	"slices"
	"strings"
	"unicode"

	unicodetext "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"openclaw-ws/openclaw/internal/disk"
)

var (
	transcriptDirs    = []string{"/memory/.dreams/session-corpus/", "/.openclaw/trajectory-exports/"}
	conversationWords = []string{"session", "chat", "chatlog", "conversation", "transcript", "message", "dialog", "dialogue", "trajectory", "trajectorie", "thread", "dm"}
	speakerKeys       = []string{"role", "speaker", "sender", "from", "author", "user", "sender_id", "senderid", "chat_id", "chatid", "角色", "发送者"}
	speechKeys        = []string{"content", "text", "message", "msg", "parts", "body", "内容", "消息"}
)

// IsTranscript reports whether a file may be chat history that the user did not ask to back up.
// In doubt it is. fill writes the content, and is called only for JSONL.
func (f File) IsTranscript(fill func(io.Writer) error) (bool, error) {
	lower := "/" + strings.ToLower(f.Path)
	isJSONL := strings.HasSuffix(lower, ".jsonl") && f.Stat.Mode.IsRegular()
	if !isJSONL && !slices.ContainsFunc(transcriptDirs, func(dir string) bool { return strings.Contains(lower, dir) }) || f.isChosen() {
		return false, nil
	}
	if !isJSONL || suggestsConversation(lower) {
		return true, nil
	}
	records := &recordChecker{strict: f.IfData}
	decoder := transform.NewWriter(records, unicodetext.BOMOverride(transform.Nop))
	err := fill(decoder)
	if err == nil {
		err = errors.Join(decoder.Close(), records.endLine())
	}
	if errors.Is(err, errNotData) {
		return true, nil
	}
	return f.IfData && records.count == 0, err
}

// isChosen reports whether a "!" rule of the user's names the file or, unless it is JSONL, a folder above it.
func (f File) isChosen() bool {
	for name, isDir := f.Path, false; name != "."; name, isDir = path.Dir(name), true {
		if match := f.rules.match(name, isDir); match.Negate && match.Pattern != "!*/" || strings.HasSuffix(name, ".jsonl") {
			return match.Negate
		}
	}
	return false
}

func suggestsConversation(lowerPath string) bool {
	for word := range strings.FieldsFuncSeq(lowerPath, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) }) {
		if slices.Contains(conversationWords, strings.TrimSuffix(word, "s")) {
			return true
		}
	}
	return slices.ContainsFunc([]string{"聊天", "对话", "会话", "消息"}, func(word string) bool { return strings.Contains(lowerPath, word) })
}

var errNotData = errors.New("not plainly data")

// recordChecker fails on the first line that is shaped like a chat message or, if strict, is no JSON record.
// A file that is already backed up is not strict, so that a half-written line does not hold it.
type recordChecker struct {
	strict bool
	line   []byte
	count  int
}

func (c *recordChecker) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		if c.line = append(c.line, part...); len(c.line) > disk.MaxSettingsSize {
			return 0, errNotData
		} else if part[len(part)-1] == '\n' {
			if err := c.endLine(); err != nil {
				return 0, err
			}
		}
	}
	return len(p), nil
}

func (c *recordChecker) endLine() error {
	line := bytes.TrimSpace(c.line)
	if c.line = c.line[:0]; len(line) == 0 {
		return nil
	}
	c.count++
	if c.strict && (line[0] != '{' && line[0] != '[' || !json.Valid(line)) || isChatShaped(line, 0) {
		return errNotData
	}
	return nil
}

func isChatShaped(value json.RawMessage, depth int) bool {
	var items []json.RawMessage
	var record map[string]json.RawMessage
	switch {
	case depth > 4:
		return false
	case value[0] == '[':
		_ = json.Unmarshal(value, &items) // what does not parse has no shape
	case value[0] == '{':
		_ = json.Unmarshal(value, &record)
	}
	var speaker, speech, asked, answered bool
	for key, field := range record {
		key = strings.ToLower(key)
		if key == "type" && slices.Contains([]string{`"session"`, `"message"`, `"user"`, `"assistant"`}, string(field)) {
			return true
		}
		speaker, speech = speaker || slices.Contains(speakerKeys, key), speech || slices.Contains(speechKeys, key)
		asked = asked || key == "prompt" || key == "user" || key == "human"
		answered = answered || key == "completion" || key == "response" || key == "assistant" || key == "reply"
		items = append(items, field)
	}
	return speaker && speech || asked && answered || slices.ContainsFunc(items, func(item json.RawMessage) bool { return isChatShaped(item, depth+1) })
}
