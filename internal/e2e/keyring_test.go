//go:build linux

package e2e

import (
	"regexp"
	"strings"
	"testing"

	"openclaw-ws/openclaw/internal/testkit"
)

func TestKeyring(t *testing.T) {
	t.Parallel()
	m, server, key := machine(t), testkit.NewGitHTTP(t, false), testkit.Key(1)
	url, _ := server.Create(t, "agent.git")
	m.StartKeyring()
	m.Stdin = server.Token
	says(t, m.Expect(0, "ws", "remote", "login", url), "is in the keyring")
	m.Expect(0, "ws", "init", "--remote", url)

	m.Write("TOOLS.md", "\ufeff密钥："+key+"。\r\nagain "+key+"\r\n")
	fingerprint := regexp.MustCompile(`secrets move (\w+)`).FindStringSubmatch(m.Expect(3, "ws", "backup").Stdout)[1]
	m.Expect(0, "ws", "secrets", "move", fingerprint, "MODEL_KEY")
	if got := m.Read("TOOLS.md"); got != "\ufeff密钥：${MODEL_KEY}。\r\nagain ${MODEL_KEY}\r\n" {
		t.Fatalf("TOOLS.md is %q", got)
	}
	m.Expect(0, "ws", "backup")
	if got := m.Must(testkit.Need(t, "secret-tool"), "lookup", "service", "openclaw-ws", "username", "secret/MODEL_KEY"); got != key {
		t.Fatal("the keyring does not have the value")
	}

	m.Stdin = "two words\n"
	m.Expect(0, "ws", "secrets", "set", "OTHER")
	says(t, m.Expect(0, "ws", "secrets", "list"), "MODEL_KEY\nOTHER")
	says(t, m.Expect(9, "ws", "secrets", "exec", "--", "sh", "-c", `echo "$OTHER"; exit 9`), "two words")
	says(t, m.Expect(0, "ws", "secrets", "get", "MODEL_KEY"), key)
	m.Expect(0, "ws", "secrets", "remove", "OTHER")
	m.Expect(1, "ws", "secrets", "get", "OTHER")

	// The vault's key is found in the keyring after the workspace is lost.
	m.Write(".env", "A="+key)
	m.Expect(0, "ws", "init", "--vault")
	m.Must("rm", "-rf", m.Home+"/.openclaw")
	if m.Expect(0, "ws", "migrate", url); !strings.Contains(m.Read(".env"), key) {
		t.Fatal(".env did not come back")
	}
}
