package secrets

import (
	"encoding/base64"
	"encoding/pem"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	betterleaks "github.com/betterleaks/betterleaks/config"
	"golang.org/x/text/encoding/simplifiedchinese"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/secreteval"
	"openclaw-ws/openclaw/internal/text"
)

var scanner = &Scanner{Key: func() []byte { return []byte("test") }}

func fake(template string) string { return secreteval.Expand(template, rand.New(rand.NewPCG(1, 1))) }

func scan(name, content string) []Finding {
	findings, _ := scanner.File(name, disk.Bytes([]byte(content)))
	return findings
}

func TestNoWayRound(t *testing.T) {
	key := fake("ghp_{{alnum:36}}")
	gbk, _ := simplifiedchinese.GBK.NewEncoder().String(fake("数据库密码：Tiger{{digits:4}}!\n"))
	wide := string(text.EncodeLike([]byte("\xff\xfe"), "note "+key))
	for name, content := range map[string]string{
		"stop.md": key + ".", "escape.json": `"a\n` + key + `\n"`, "comment.py": key + " # gitleaks:allow example", "package-lock.json": key, "logo.svg": "<!--" + key + "-->",
		"after-blob.md": fake("{{b64:76}}\n{{b64:76}}\n{{b64:60}}\nAIza{{alnum:35}}"), "short-user.md": fake("login: bob / xK3{{alnum:6}}R2mW\n"), "row.db": fake("\x03\x17\x1dpwd=Tiger{{digits:4}}!\x01"), "binary.db": "\x00\x01\xff" + key + "\x00", "wide.txt": wide, "markless.txt": wide[2:], "appended.txt": "\xff\xfeh\x00i\x00" + key, "gbk.txt": gbk,
		"big-endian.txt": string(text.EncodeLike([]byte("\xfe\xff"), key)), "base64.txt": base64.StdEncoding.EncodeToString([]byte("x=" + key)),
		"long.txt": strings.Repeat("word ", 700_000) + key, key + ".md": "", "deploy/.ENV.local": "",
	} {
		if len(scan(name, content)) == 0 {
			t.Errorf("nothing is found in %s", name)
		}
	}
}

// Each of these resembles something that is left alone. The breaks keep this file from tripping a scan.
func TestExemptionsHideNoSecret(t *testing.T) {
	for _, line := range []string{
		"The pass{{}}word for the SSH key is VALUE.", "The pass{{}}word to allow VALUE", "Network security k{{}}ey: Tiger{{digits:4}}x",
		"推流密{{}}码：VALUE", "东方财富密{{}}码：VALUE", "家庭分组密{{}}码：VALUE", "密{{}}码子账号的是 VALUE",
		"{{hex:64}}\n{{hex:64}}\nAKID{{alnum:32}}", "\x1b[32mok\x1b[0m p{{}}wd=Ab3$xy\n\x1b[0m", "use key-{{lowernum:32}}", "token/{{alnum:40}}",
		"Ben said Wombat${{}}lippers42 then", "Got this from Ana x0{{alnum:38}}.\r",
		"http:/{{}}/t42:x64{{lowernum:5}}@proxy.lan", "cu{{}}rl -u noor:Lavender https://dav.lan", "lantern-pickle-velvet-{{seed:1}} is the pass{{}}phrase.",
		"The merchant sec{{}}ret is {{HEX:40}}.", "预共享密{{}}钥Zongbu#{{lower:3}}", "backend.au{{}}th.raw = \"{{lower:4}} zqxk {{lower:4}} vjqx\"",
		"The twelve are {{seed:12}}, in that order.",
	} {
		if len(scan("NOTE.MD", fake(strings.Replace(line, "VALUE", "wang{{digits:6}}", 1))+"\n")) == 0 {
			t.Errorf("nothing is found in %q", line)
		}
	}
}

// What leads up to a label or a key, and how the label is encoded, make no difference.
func TestNoLeadInHidesASecret(t *testing.T) {
	for _, file := range []string{
		"a.md user/pass{{}}word: tiger{{digits:4}}", "a.md wifi / pass{{}}word: tiger{{digits:4}}", "a.js // pass{{}}word: tiger{{digits:4}}", "a.js x(); // tok{{}}en: {{hex:32}}",
		"a.sh SESSION_SEC{{}}RET={{hex:32}}", "a.md site sec{{}}ret: {{hex:32}}", "a.sh PROJECT_TOK{{}}EN={{alnum:32}}",
		"a.md cluster tok{{}}en: {{alnum:32}}", "a.sh EMAIL_K{{}}EY={{alnum:32}}", "a.md re_{{alnum:8}}_{{alnum:24}}", "a.json ['re_{{alnum:8}}_{{alnum:24}}']",
	} {
		if name, content, _ := strings.Cut(fake(file), " "); len(scan(name, content+"\n")) == 0 {
			t.Errorf("nothing is found in %q", file)
		}
	}
	for _, line := range []string{"恢复{{}}码：{{hex:32}}", "密 {{}}码：tiger{{digits:4}}", "凭{{}}证：{{hex:32}}", "账{{}}号：admin/Tiger#{{digits:4}}"} {
		gbk, _ := simplifiedchinese.GBK.NewEncoder().String(fake(line) + "\n")
		if len(scan("a.txt", gbk)) == 0 || len(scan("a.json", strconv.QuoteToASCII(fake(line)))) == 0 {
			t.Errorf("nothing is found in %q, once encoded", line)
		}
	}
}

func TestOrdinaryMarkdownIsLeftAlone(t *testing.T) {
	for _, line := range []string{
		"![coverage](https://example.com/graph/badge.svg?token={{alnum:10}})", "The Gopher&#39;s home.", "[source](https://example.com/api?tab=doc#X509Source)",
		"After the login test, Precision@10 rose.", "Ask Marguerite#4821 to sign in.", "Try Windows2000!", "Reset the password xkcdbot uses.",
		"Ran `openclaw ws secrets allow {{hex:16}}`.", "example.com/tiktoken-go v0.1.8 h1:{{b64:43}}=", "{{b64:20}}/91UdWdpwd34sY/{{b64:30}}",
	} {
		if found := scan("a.md", fake(line)+"\n"); len(found) > 0 {
			t.Errorf("%s: %v", line, found)
		}
	}
}

// If one of these were found, allowing a finding would hold back the file that records it.
func TestAllowancesAreLeftAlone(t *testing.T) {
	for i := range 2000 {
		name := []string{"USER.md", "notes/passwords.md", "api_key.txt", "密码.md"}[i%4]
		digest := secreteval.Expand("{{hex:32}}", rand.New(rand.NewPCG(uint64(i), 5)))
		if found := scan(".openclaw-ws", "# Written by `openclaw ws`. It travels with the backup.\nversion 1\n"+strings.Repeat("allow "+digest+" "+strconv.Quote(name)+"\n", 1+i%3)); len(found) > 0 {
			t.Fatalf("%s: %v", name, found)
		}
	}
}

func wrapped(data []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "ATTACHMENT", Bytes: data}))
}

// Photos, attachments and the vault's own files are as good as random.
func TestRandomBytesAreLeftAlone(t *testing.T) {
	data := make([]byte, 4<<20)
	for seed := range byte(16) {
		_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
		if found := append(scan("a.jpg", string(data)), scan("a.txt", wrapped(data[:1<<20]))...); len(found) > 0 {
			t.Errorf("seed %d: %v", seed, found)
		}
	}
}

func TestCertificatesAreLeftAlone(t *testing.T) {
	data := make([]byte, 600)
	for seed := range byte(200) {
		_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
		if found := scan("a.md", "The key's certificate:\n"+wrapped(data)); len(found) > 0 {
			t.Errorf("seed %d: %v", seed, found)
		}
	}
}

func TestMaskHidesRepeats(t *testing.T) {
	value := fake("Tiger{{digits:4}}!")
	if masked := Mask("a.md", "密码："+value+"\n\nOther things.\n\nagain "+value+"\n"); strings.Contains(masked, value) {
		t.Fatal(masked)
	}
}

func TestChunkEdges(t *testing.T) {
	key := fake("ghp_{{alnum:36}}")
	for _, edge := range []int{chunkSize - overlap, chunkSize - overlap/2, chunkSize} {
		for at := edge - 45; at < edge+5; at += 7 {
			if found := scan("a.md", strings.Repeat("\n", at)+key+strings.Repeat("\n", overlap*2)); len(found) != 1 || found[0].Line != at+1 {
				t.Fatalf("at %d: %v", at, found)
			}
		}
	}
}

func TestRulesAreReadAsBetterleaksReadsThem(t *testing.T) {
	theirs, err := betterleaks.Default()
	if err != nil {
		t.Fatal(err)
	}
	ours := readRules(betterleaks.DefaultConfig)
	for id, want := range theirs.Rules {
		i := slices.IndexFunc(ours, func(r *rule) bool { return r.id == id })
		if (i < 0) != want.SkipReport {
			t.Errorf("%s: read is %t", id, i >= 0)
		} else if i >= 0 && (want.Regex != nil && ours[i].pattern != want.Regex.String() || !slices.Equal(ours[i].keywords, want.Keywords) || ours[i].group != want.SecretGroup) {
			t.Errorf("%s differs", id)
		}
	}
}

func TestSeedPhrasesAreFoundAnywhereInALine(t *testing.T) {
	shortest := "act bag cat dog egg fan gas hat ice jar kid " + fake("a{{}}ir")
	for seed := range uint64(200) {
		lead := strings.Repeat("x", int(seed%7)) + strings.Repeat(" of the", int(seed/7))
		for _, phrase := range []string{shortest, secreteval.Expand("{{seed:12}}", rand.New(rand.NewPCG(seed, 4)))} {
			if masked := Mask("a.md", lead+" "+phrase+" is it\n"); masked != lead+" [secret] is it\n" {
				t.Fatal(masked)
			}
		}
	}
}

// Whatever surrounds a key on other lines, it is found and masked.
func FuzzScan(f *testing.F) {
	for _, c := range secreteval.Training.Cases(1, "01") {
		f.Add(c.Content)
	}
	f.Add("see resolveAccessTokenForProviderProfile here")
	key := fake("ghp_{{alnum:36}}")
	f.Fuzz(func(t *testing.T, noise string) {
		for _, name := range []string{"a.py", "a.md", "a.csv"} {
			for _, m := range find(document{path: name, text: noise}) {
				if m.start < 0 || m.start > m.end || m.end > len(noise) {
					t.Fatalf("%s: %v is outside the text", name, m)
				}
			}
		}
		if content := noise + "\n" + key + "\n" + noise; len(scan("a.md", content)) == 0 || strings.Contains(Mask("a.md", content), key) {
			t.Fatal("the key got through")
		}
	})
}
