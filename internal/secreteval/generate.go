package secreteval

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// In a layout, L stands for the label and V for the value.
var (
	layouts = []string{
		"L: V", "L：V", "L=V", "- **L**: `V`", "The L is V.", "L是V，别告诉别人。", `{"L": "V"}`, "| L | V |", "L:\n```\nV\n```",
		"| host | L |\n|---|---|\n| nas | V |", `{"note": "saved\nL: V\nend"}`, "Changed the L for the staging box to V today.", "<L>V</L>",
	}
	tokenLabels    = []string{"api_key", "API key", "token", "appSecret", "密钥", "令牌", "ACCESS_TOKEN", "client secret"}
	passwordLabels = []string{"password", "Wi-Fi password", "密码", "DB_PASSWORD", "授权码", "pwd"}
	tokens         = []string{"{{alnum:32}}", "{{hex:32}}", "{{hex:48}}", "{{b64url:43}}", "{{lowernum:24}}", "{{uuid}}", "{{b64:42}}=="}
	passwords      = []string{"Tiger{{digits:4}}!", "wang{{digits:6}}", "{{alnum:6}}#{{alnum:5}}7", "Blue@River{{digits:2}}"}
	knownKeys      = []string{
		"sk-ant-api03-{{b64url:93}}AA", "sk-proj-{{b64url:120}}", "sk-{{hex:32}}", "ghp_{{alnum:36}}", "{{digits:10}}:AA{{b64url:33}}", "{{jwt}}", "{{pem}}",
		"xoxb-{{digits:12}}-{{digits:13}}-{{alnum:24}}", "AIza{{b64url:35}}", "tvly-dev-{{alnum:32}}", "{{hex:32}}.{{alnum:16}}", "AKID{{alnum:32}}",
		"https://open.feishu.cn/open-apis/bot/v2/hook/{{uuid}}", "https://oapi.dingtalk.com/robot/send?access_token={{hex:64}}",
		"postgres://app:{{alnum:14}}@db.internal/app", "{{base64:export OPENAI=sk-{{alnum:48}}}}",
	}
	keyLayouts  = []string{"V", "Got V. Works now.", "新的是V，明天再测。", `"line one\nV\nline two"`, "(see `V`)"}
	harmless    = []string{"${OPENAI_API_KEY}", "<your-key-here>", "process.env.SERVICE_TOKEN", "YOUR_API_KEY", "********", "sk-xxxxxxxxxxxxxxxxxxxxxxxx", "~/.secrets/nas.txt"}
	plainLabels = []string{"commit", "request_id", "session id", "sha256", "public key", "cache_key", "next_page_token", "文档 ID", "公钥", "token_id"}
)

// Generate returns n files with a secret and n without, by crossing labels, values and layouts.
func Generate(n int, seed uint64) []Case {
	random := rand.New(rand.NewPCG(seed, 1))
	pick := func(lists ...[]string) string { return pick(random, pick(random, lists)) }
	var cases []Case
	for i := range 2 * n {
		layout := pick(layouts)
		label := ""
		value := ""
		switch i % 6 {
		case 0:
			label, value = pick(tokenLabels), pick(tokens)
		case 2:
			label, value = pick(passwordLabels), pick(passwords)
		case 4:
			layout, value = pick(keyLayouts), pick(knownKeys)
		case 1:
			label, value = pick(tokenLabels, passwordLabels), pick(harmless)
		default:
			label, value = pick(plainLabels), pick(tokens)
		}
		if i%2 == 0 {
			value = "⟦" + value + "⟧"
		}
		line := strings.NewReplacer("L", label, "V", value).Replace(layout)
		c := newCase("notes/today.md", "# Notes\n\n"+line+"\n", random)
		c.Name = fmt.Sprint("generated/", i)
		cases = append(cases, c)
	}
	return cases
}
