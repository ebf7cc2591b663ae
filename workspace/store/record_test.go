package store

import (
	"reflect"
	"strings"
	"testing"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/workspace/report"
)

// Whatever a path or a subject holds, a record reads back as it was written.
func FuzzRecord(f *testing.F) {
	f.Add("笔记/a b.md", "Restore point\n\nRestored-From: 1234")
	f.Add("two\nlines -- \"quoted\" ", "")
	f.Fuzz(func(t *testing.T, name, subject string) {
		record := Record{
			Machine: "m", Held: []string{name}, Losses: []Flag{{name, "abc"}},
			Gaps: []report.Gap{{What: name, Reason: "why", Core: true}, {What: "x", Reason: "so"}},
		}
		message := record.Message(subject, nil)
		if name == "" || strings.Contains(message, "[secret]") || secrets.Mask("", message) != message {
			t.Skip()
		}
		if got := RecordOf(&gitops.Commit{Message: message}); !reflect.DeepEqual(got, record) {
			t.Fatalf("%+v became %+v", record, got)
		}
	})
}
