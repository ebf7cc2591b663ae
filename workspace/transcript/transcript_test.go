package transcript

import (
	"bytes"
	"compress/gzip"
	"strings"
	"testing"

	"openclaw-ws/openclaw/internal/text"
)

const (
	session  = `{"type":"message","message":{"role":"user","content":"hello"}}` + "\n"
	exchange = `[{"role":"user","content":"hello there"},{"role":"assistant","content":"and to you"}]`
)

func zipped(content string) string {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, _ = writer.Write([]byte(content))
	_ = writer.Close()
	return out.String()
}

func fileAt(name string) File {
	return File{Path: name, Core: strings.HasPrefix(name, "memory/") && strings.HasSuffix(name, ".md"),
		InSkill: strings.HasPrefix(name, "skills/"), Doubtful: strings.HasSuffix(name, ".jsonl")}
}

func TestChatHistory(t *testing.T) {
	for name, content := range map[string]string{
		"a.jsonl":                              session,
		"a.jsonl.reset.2026-02-01T10-00-00.00": session,
		"a.NDJSON":                             session,
		"renamed.txt":                          session,
		"a.jsonl.gz":                           zipped(session),
		"old.gz":                               zipped(session),
		"wide.json":                            string(text.EncodeLike([]byte("\xff\xfe"), exchange)),
		"array.json":                           "[" + session + "]",
		"api.json":                             exchange,
		"cut-short.jsonl":                      `{"a": 1` + "\n" + session,
		"after-junk.jsonl":                     "{\"a\": 1}\njunk\n" + session,
		"nan.jsonl":                            `{"score": NaN, "role": "user", "content": "x"}`,
		"export/conversations.json":            `[{"mapping":{"1":{"message":{"author":{"role":"assistant"},"content":{"parts":["a long enough answer"]}}}}}]`,
		"result.json":                          `{"name":"x","messages":[{"id":1,"from":"someone","text":"see you at noon"}]}`,
		"chats/export.jsonl":                   `{"n": 1}`,
		"messages-feb.jsonl":                   `{"text": "see you"}`,
		"not-json.jsonl":                       "words",
		"talk.md":                              "# Tuesday\n\n" + strings.Repeat("**User:** hi\n\n**Assistant:** hello\n\n", 3),
		"talk.txt":                             strings.Repeat("[10:02] 用户：你好\r\n[10:03] 助手：你好\r\n", 3),
		"skills/bot/sessions/1.json":           exchange,
		"skills/bot/state.jsonl":               session,
		"memory/.dreams/session-corpus/a.md":   "anything",
	} {
		if !fileAt(name).Is(strings.NewReader(content)) {
			t.Errorf("%s passed as data", name)
		}
	}
}

func TestData(t *testing.T) {
	for name, content := range map[string]string{
		"nan.jsonl":                         `{"loss": NaN, "low": -Infinity}`,
		"comment.jsonl":                     "# weights\n// in kg\n{\"kg\": 70}\n",
		"mac.jsonl":                         "{\"kg\": 70}\r{\"kg\": 71}\r",
		"array.jsonl":                       "[\n  {\"kg\": 70},\n  {\"kg\": 71}\n]\n",
		"half-written.jsonl":                "{\"kg\": 70}\n{\"kg\":",
		"workout-sessions.jsonl":            `{"km": 5}`,
		"request.json":                      `{"model":"m","messages":[{"role":"user","content":"Say hi"}]}`,
		"quotes.json":                       `[{"author":"unknown","text":"Less is more"}]`,
		"team.json":                         `[{"role":"editor","text":"reads the drafts"}]`,
		"prompts/few-shot.json":             exchange,
		"skills/chat/examples/chat.jsonl":   session,
		"skills/chat/style.jsonl":           exchange,
		"skills/chat/SKILL.md":              strings.Repeat("User: hi\nAssistant: hello\n", 3),
		"memory/2026-02-01-lunch.md":        strings.Repeat("user: hi\nassistant: hello\n", 3),
		"quoted.md":                         "User: hi\nAssistant: hello\n\nThat went well.\n",
		"compose.yaml":                      strings.Repeat("user: root\nimage: x\n", 5),
		"[link](x).md":                      "[a link](x) and text",
		"empty.json":                        "",
		"picture.gz":                        "\x1f\x8bnot gzip at all",
		"skills/chat/references/shape.json": `{"type":"message","text":"string"}`,
	} {
		if fileAt(name).Is(strings.NewReader(content)) {
			t.Errorf("%s was taken for chat history", name)
		}
	}
}

// No lines before a session's records hide them.
func FuzzRecords(f *testing.F) {
	f.Add("{\"a\": [1, NaN]}\n# x")
	f.Add("}{")
	f.Fuzz(func(t *testing.T, before string) {
		if before = "{}\n" + before; !fileAt("a.jsonl").Is(strings.NewReader(before + "\n" + session + session + session)) {
			t.Fatal("the session passed as data")
		}
	})
}

func BenchmarkRecords(b *testing.B) {
	content := strings.Repeat(`{"day":"2026-02-01","amount":12.5,"tags":["tea","shop"],"note":"a pot of green tea"}`+"\n", 10_000)
	b.SetBytes(int64(len(content)))
	for b.Loop() {
		fileAt("a.jsonl").Is(strings.NewReader(content))
	}
}
