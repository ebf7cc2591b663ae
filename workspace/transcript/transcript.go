// Package transcript tells chat history, which stays out of backups, from the data and notes around it.
package transcript

import (
	"bufio"
	"bytes"
	"io"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/klauspost/compress/gzip"
	unicodetext "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// How much of a file is judged.
const (
	recordsSample = 16 << 20
	otherSample   = 256 << 10
	headSize      = 4 << 10
)

var (
	runtimeFolders    = []string{"/memory/.dreams/session-corpus/", "/.openclaw/trajectory-exports/"}
	conversationWords = []string{"session", "chat", "chatlog", "conversation", "transcript", "message", "dialog", "dialogue", "trajectory", "trajectorie", "thread", "dm"}
	conversationHan   = []string{"聊天", "对话", "会话", "消息"}
	exampleWords      = []string{"example", "sample", "prompt", "template", "fixture", "test", "testdata", "eval", "shot", "fewshot"}
)

// File is what is known of a file besides its content.
type File struct {
	Path string
	// Core marks a persona file or a note. What the agent wrote there is its memory, even if it quotes a chat.
	Core bool
	// InSkill marks a part of a skill, whose example prompts are shaped like a chat.
	InSkill bool
	// Doubtful marks a file that is backed up only if it is plainly data.
	Doubtful bool
}

var readers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, headSize) }}

// Is reports whether the file may be chat history. Content that cannot be read to its end is judged by what can.
func (f File) Is(content io.Reader) bool {
	lower := "/" + strings.ToLower(f.Path)
	if slices.ContainsFunc(runtimeFolders, func(dir string) bool { return strings.Contains(lower, dir) }) {
		return true
	}
	if f.Core {
		return false
	}
	buffered := readers.Get().(*bufio.Reader)
	defer readers.Put(buffered)
	buffered.Reset(content)
	text := decoded(buffered)
	head, _ := text.Peek(headSize) // a shorter file gives what it has
	start := bytes.TrimSpace(head)
	switch {
	case isRecordsName(lower):
		return f.recordsAreChat(lower, readJSON(io.LimitReader(text, recordsSample)))
	case bytes.HasPrefix(start, []byte("{")), bytes.HasPrefix(start, []byte("[")):
		if opensDialogue(head) { // "[10:02] User: ..."
			return f.isLeftOutAsText(lower, text)
		}
		return f.documentIsChat(lower, readJSON(io.LimitReader(text, otherSample)))
	}
	return opensDialogue(head) && f.isLeftOutAsText(lower, text)
}

// decoded undoes gzip, in which old sessions are often kept, and a byte order mark.
func decoded(content *bufio.Reader) *bufio.Reader {
	if magic, _ := content.Peek(2); string(magic) == "\x1f\x8b" {
		if unzipped, err := gzip.NewReader(content); err == nil {
			content = bufio.NewReaderSize(unzipped, headSize)
		}
	}
	if first, _ := content.Peek(1); len(first) == 0 || first[0] < 0xef { // no mark starts lower
		return content
	}
	return bufio.NewReaderSize(transform.NewReader(content, unicodetext.BOMOverride(transform.Nop)), headSize)
}

// isRecordsName reports whether the name is that of a JSONL file, or of a rotated copy of one.
func isRecordsName(lowerPath string) bool {
	base := path.Base(lowerPath) + "."
	return strings.Contains(base, ".jsonl.") || strings.Contains(base, ".ndjson.")
}

// recordsAreChat judges JSONL, the form that transcripts usually have. In doubt it is one.
func (f File) recordsAreChat(lowerPath string, shape shape) bool {
	folder, name := path.Split(lowerPath)
	switch {
	case f.Doubtful && shape.records == 0:
		return true
	case f.InSkill:
		return isSkillsOwnChat(lowerPath, shape)
	case shape.sessions > 0, shape.messages > 0, shape.looseMessages > 0:
		return true
	case slices.ContainsFunc(strings.Split(folder, "/"), isConversationWord):
		return true
	}
	return shape.speech > 0 && suggestsConversation(name)
}

// documentIsChat judges other JSON, where a message or two is as likely part of a request or a workflow.
func (f File) documentIsChat(lowerPath string, shape shape) bool {
	switch {
	case f.InSkill:
		return isSkillsOwnChat(lowerPath, shape)
	case shape.sessions > 0:
		return true
	case hasWord(lowerPath, exampleWords):
		return false
	case shape.isMostly(shape.messageBytes):
		return shape.replies > 0 || shape.messages > 2 || suggestsConversation(lowerPath)
	}
	return shape.isMostly(shape.looseBytes) && (shape.listsMessages || suggestsConversation(lowerPath))
}

// isSkillsOwnChat tells the conversations that a skill has logged from those that it ships as examples.
func isSkillsOwnChat(lowerPath string, shape shape) bool {
	_, inSkills, _ := strings.Cut(lowerPath, "/skills/")
	_, inSkill, _ := strings.Cut(inSkills, "/")
	switch {
	case hasWord(inSkill, exampleWords):
		return false
	case shape.sessions > 0:
		return true
	}
	return shape.messages+shape.looseMessages > 0 && (suggestsConversation(inSkill) || hasWord(inSkill, []string{"log", "history"}))
}

func (f File) isLeftOutAsText(lowerPath string, text io.Reader) bool {
	return !f.InSkill && !hasWord(lowerPath, exampleWords) && isDialogue(io.LimitReader(text, otherSample))
}

func isConversationWord(word string) bool {
	return slices.Contains(conversationWords, strings.TrimSuffix(word, "s")) || hasHanConversationWord(word)
}

func hasHanConversationWord(name string) bool {
	return slices.ContainsFunc(conversationHan, func(word string) bool { return strings.Contains(name, word) })
}

func suggestsConversation(lowerPath string) bool {
	return hasWord(lowerPath, conversationWords) || hasHanConversationWord(lowerPath)
}

// hasWord reports whether a path has one of the words, or its plural.
func hasWord(lowerPath string, words []string) bool {
	for word := range strings.FieldsFuncSeq(lowerPath, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) }) {
		if slices.Contains(words, strings.TrimSuffix(word, "s")) {
			return true
		}
	}
	return false
}
