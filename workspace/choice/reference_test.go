package choice

import (
	"errors"
	"strings"
	"testing"

	"openclaw-ws/openclaw/internal/testkit"
)

func TestWithReference(t *testing.T) {
	key, pin := testkit.Key(1), testkit.Fake("{{rev:1284}}", 0)
	fill := strings.NewReplacer("KEY", key, "CODE", pin)
	for _, test := range []struct {
		name, content, value, want string
		err                        error
	}{
		{"a.md", "key: KEY\r\nagain KEY.\r\n", key, "key: ${N}\r\nagain ${N}.\r\n", nil},
		{"a.md", "Door PIN: CODE\nInvoice 99CODE3 for 1CODE EUR, room CODE.\n", pin, "Door PIN: ${N}\nInvoice 99CODE3 for 1CODE EUR, room CODE.\n", nil},
		{"run", "#!/bin/sh\nT=\"KEY\"\n", key, "#!/bin/sh\nT=\"${N}\"\n", nil},
		{"a.json", `{"token": "KEY"}`, key, `{"token": "${N}"}`, nil},
		{"a.json", `{"pin": CODE}`, pin, "", errStructure},
		{"run.sh", "T='KEY'\n", key, "", errQuoted},
		{"a.py", "token = \"KEY\"\n", key, "", errProgram},
		{"tool", "#!/usr/bin/env python3\ntoken = \"KEY\"\n", key, "", errProgram},
		{"mem.db", "SQLite format 3\x00 token KEY ", key, "", errNotText},
	} {
		got, err := withReference(test.name, []byte(fill.Replace(test.content)), test.value, "N")
		if !errors.Is(err, test.err) || string(got) != fill.Replace(test.want) {
			t.Errorf("%s with %q became %q, %v", test.name, test.content, got, err)
		}
	}
}
