package secrets

import "strings"

// prefixFamilies are keys known by how they start. Their lengths change often, so only
// the randomness of the rest is checked.
var prefixFamilies = []struct{ rule, prefixes string }{
	{"model-api-key", "sk- sk_ gsk_ xai- pplx- nvapi- csk- hf_ r8_ fw_ mk- tgp_v1_ AIza bce-v3/ALTAK- pcsk_ lsv2_ cpk_ pat_ sat_"},
	{"search-api-key", "tvly- jina_ fc- BSA apify_api_"},
	{"oauth-token", "ya29. 1//0 GOCSPX- ntn_ secret_ lin_api_ figd_ ATATT glpat- ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ npm_ pypi- dckr_pat_ clh_ sbp_ nfp_ sl. dp."},
	{"chat-token", "xoxb- xoxp- xoxa- xoxc- xoxe- xoxr- xoxs- xapp- syt_ SCT SEC PDU AT_ whsec_"},
	{"cloud-access-key", "LTAI AKID AKLT dop_v1_ hvs. rk_live_"},
	{"network-key", "tskey- tk_ glsa_"},
	{"private-key", "AGE-SECRET-KEY-1 xprv yprv zprv nsec1"},
}

var keyChars = charsetOf("_-.")

func (s *search) prefixed(at int, prefix, rule string) {
	text := s.text[:min(len(s.text), at+maxToken)]
	if !strings.HasPrefix(text[at:], prefix) || !startsWord(text, at) || insideEncoding(text, at) || inBlob(s.text, span{at, at + len(prefix)}) {
		return
	}
	chars := &wordChars
	if strings.HasSuffix(prefix, ".") {
		chars = &keyChars
	}
	body := strings.TrimRight(text[at+len(prefix):chars.end(text, at+len(prefix))], ".")
	shortest := 16
	isShort := len(prefix) == 3 && prefix != "sk-"
	isUnmarked := isAlnum(prefix[len(prefix)-1]) && prefix != "LTAI"
	if isShort || isUnmarked {
		shortest = 24 // such prefixes also start ordinary names
	}
	isID := rule != "model-api-key" && prefix != "fc-" && isUUID(body)
	if len(body) >= shortest && !isID && isRandom(body) {
		s.add(at, at+len(prefix)+len(body), rule)
	}
}

// insideEncoding reports whether at lies within a longer random run, where any prefix turns up by chance.
func insideEncoding(text string, at int) bool {
	before := text[base64Chars.start(text, max(0, at-40), at):at]
	return len(before) == 40 && isRandom(before) && strings.ToLower(before) != before
}

// ownRules cover secrets that are known by what surrounds them.
func ownRules() []*rule {
	token := func(id, keywords, pattern string) *rule {
		return &rule{id: id, keywords: strings.Split(keywords, ","), pattern: pattern, accept: isRandom}
	}
	password := func(keywords, pattern string) *rule {
		return &rule{id: passwordRule, keywords: strings.Split(keywords, ","), pattern: pattern, accept: isCommandPassword}
	}
	const word = `['"]?([^\s'"\x60]{4,})`
	return []*rule{
		token("jwt", "eyj", `\b(eyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]{16,})`),
		token("slack-webhook", "hooks.slack.com", `hooks\.slack\.com/\w+/[\w/]*/(\w{16,})`),
		token("discord-webhook", "/api/webhook", `/api/webhooks?/(?:\d+/)?([\w-]{20,})`),
		token("feishu-webhook", "/hook/", `/bot/(?:v\d/)?hook/([\w-]{20,})`),
		token("wecom-webhook", "webhook/send", `webhook/send\?key=([\w-]{20,})`),
		token("teams-webhook", "incomingwebhook", `IncomingWebhook/(\w{32})`),
		token("url-token", "day.app/,ifttt.com,hooks.zapier,alchemy.com/v,infura.io/v", `(?:day\.app|/with/key|/catch/\d+|alchemy\.com/v2|infura\.io/v3)/([\w-]{16,})`),
		token("webhook-url", "hook/,hooks/,/iwh/", `https?://\S*/(?:\w*hooks?|iwh)/(?:\w+/)*([\w-]{24,})`),
		token("url-token", "/private-", `/ical/\S+/private-([0-9a-f]{32})/`), // Google Calendar
		token("url-token", "appid=", `[?&]appid=([0-9a-f]{32})\b`),
		token(labelledRule, "client(,wallet(,bot(,openai(,api(,from_key(", `(?i)(?:client\w*|wallet|bot|openai|api|from_key)\(\s*['"]([\w:-]{24,})['"]`),
		token("private-key", "accounts", `accounts['"]?\s*[:=]\s*\[\s*['"](?:0x)?([0-9a-fA-F]{64})\b`),
		token("oauth-token", "key-", `(?:^|[^\w-])(key-[0-9a-z]{32})\b`), // Mailgun
		token(labelledRule, "login(,login ", `\w+[ .]login[ (](?:--\w+ |\w*key=)?\\?['"]?([0-9a-f]{32,64})\b`),
		token("session-cookie", "sessionid=,sessid=,session=,.sid=", `(?i)(?:\s-b |cookie)[^\n]*?(?:sess(?:ion)?(?:id)?|\.sid)=([\w%.-]{20,})`),
		token("chat-token", "api_hash,apihash,api hash", `(?i)api[_ ]?hash\W{1,8}([0-9a-f]{32})\b`), // Telegram
		token("chat-token", "eaa", `\b(EAA[A-Za-z0-9]{90,})`),                                       // Meta
		token("stream-key", "rtmp://,rtmps://", `rtmps?://[^/\s]+/\w+/([\w-]{20,})`),
		token("oauth-token", `"refresh","access"`, `"(?:refresh|access)": ?"([\w./-]{24,})"`),
		token(labelledRule, ".connect(", `\.connect\(['"]\w+://[^'"\n]+['"], *['"](\w{12,})['"]`),
		token("oauth-token", "re_", `\b(re_[A-Za-z0-9]{6,10}_[A-Za-z0-9]{20,})`), // Resend
		token("oauth-token", "pat-", `\bpat-[a-z]{2}\d-([0-9a-f-]{36})`),
		token("private-key", "keypair", `(?i)keypair\.\w+\((?:[\w.]+\()?['"](\w{64,})`),
		{id: passwordRule, keywords: []string{"app-specific", "app_specific"}, pattern: `\b((?:[a-z]{4}-){3}[a-z]{4})\b`, accept: isDrawnGroups},
		password(".com\",.com',.cn\",.cn',.net\",.org\"", `\(['"][\w.+-]+@[\w.-]+['"], *['"]([^'"\s@]*\d[^'"\s]*)['"]`),
		password("lftp ,smbclient ", `(?:lftp|smbclient)\b[^\n|;]*? -[uU] ?['"]?[\w.@-]+[,%]`+word),
		token("session-cookie", "-b ',-b \",--cookie ", `(?:-b|--cookie) ['"](?:[^'"\n]*; ?)?[\w.-]+=([\w%.-]{32,})`),
		token("url-token", "/mcp", `https://\S+/([\w=-]{40,})/(?:mcp|sse)\b`),
		password("wifi:t,wifi:s", `WIFI:[^\n]*?;P:([^;\n]{4,});`),
		password("@tcp(", `\w:([^\s:'"]{4,})@tcp\(`),
		token("signed-url", "&sig=,?sig=", `[?&]sig=([\w%+/=-]{30,})`),
		token("proxy-link", "vless://,trojan://,hysteria2://", `(?:vless|trojan|hysteria2)://([\w-]{12,})@`),
		token("proxy-link", "vmess://,ss://", `\b(?:vmess|ss)://([\w+/=-]{24,})`),
		token("private-key", "private-lines:", `Private-Lines: \d+\s+([\w+/]{32,})`),
		password("curl ,--user", `[\s\x60](?:-u|--user|--proxy-user)[ =]?['"]?[^\s:'"]*:([^\s'"\x60]{4,})`),
		password("mysql,mariadb", `(?:mysql\w*|mariadb)\b[^\n|;]*? -p`+word),
		password("sshpass,docker login,mongosh,7z a", `(?:sshpass|docker login|mongosh|7z a)\b[^\n|;]*? -p ?`+word),
		password("mosquitto_,ipmitool,zip -", `(?:mosquitto_\w+|ipmitool|zip)\b[^\n|;]*? -P ?`+word),
		password("securestring ", `(?i)ConvertTo-SecureString (?:-String )?['"]([^'"\n]{4,})['"]`),
		password("mc alias", `mc alias set \S+ \S+ \S+ `+word),
		password("htpasswd -", `htpasswd -\w*b\w* (?:\S+ ){1,2}`+word+`['"]?(?m:$)`),
		password("sqlplus", `sqlplus(?: -\w+)* \w+/([^\s@]{4,})@`),
		password("redis-cli", `redis-cli\b[^\n|;]*? -a `+word),
		password("identified ", `(?i)identified (?:with \w+ )?by '([^']{4,})'`),
		password("sudo -s", `echo `+word+`['"]? *\| *sudo -S`),
		password("chpasswd", `echo ['"]?\w+:([^\s'"]{4,})['"]? *\| *(?:sudo )?chpasswd`),
		password(".login(,auth=(,basicauth(", `(?i)(?:\.login|auth=|basicauth)\([^,()\n]+, *['"]([^'"\n]{4,})['"]`),
	}
}

const urlPasswordRule = "url-password"

// urlPassword finds scheme://user:password@host.
func (s *search) urlPassword(at int) {
	from := at + 3
	authority := s.text[from:min(len(s.text), from+300)]
	if n := strings.IndexFunc(authority, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune("/\"'`\\", r) }); n >= 0 {
		authority = authority[:n]
	}
	colon, end := strings.IndexByte(authority, ':'), strings.LastIndexByte(authority, '@')
	switch {
	case end < 0:
	case colon >= 0 && colon < end && isCommandPassword(authority[colon+1:end]) && !strings.Contains(authority[colon:end], "]("):
		s.add(from+colon+1, from+end, urlPasswordRule)
	case colon < 0 && end >= 20 && isRandom(authority[:end]) && !strings.Contains(authority, "sentry"): // a Sentry DSN is public
		s.add(from, from+end, "url-token")
	}
}

// privateKeyBlock finds a PEM or PGP block with a real body, however its lines are joined or quoted.
func (s *search) privateKeyBlock(at int) {
	head := s.text[max(0, at-40):at]
	begin := strings.LastIndex(head, "BEGIN ")
	if begin < 0 || strings.Contains(head[begin:], "END") {
		return
	}
	block := s.text[at:min(len(s.text), at+2*maxToken)]
	body, _, closed := strings.Cut(block, "-END ")
	start, end := base64Chars.run(body[:min(len(body), 400)], len("private key-----"), 40)
	if start < 0 || !isRandom(body[start:end]) || strings.HasPrefix(body[end:], "...") {
		return
	}
	if afterEscape(body, start+1) {
		start++
	}
	if closed {
		end = len(strings.TrimSuffix(strings.TrimRight(body, "- \r\n"), `\n`))
	}
	s.add(at+start, at+end, "private-key")
}

// longRuns looks at every long run of token characters: for tokens known by shape alone, and for base64.
// It returns those that have no digit.
func (s *search) longRuns() (digitless []span) {
	for start, end := base64Chars.run(s.text, 0, 20); start >= 0; start, end = base64Chars.run(s.text, end, 20) {
		if afterEscape(s.text, start+1) {
			start++
		}
		s.shaped(start, end)
		if nextDigit(s.text[:end], start) == end && len(s.labels) > 0 {
			digitless = append(digitless, span{start, end})
		}
		end = s.base64Text(start, end)
	}
	return digitless
}

func (s *search) shaped(start, end int) {
	text := s.text
	end = wordChars.end(text[:end], start)
	run := text[start:end]
	dotted := func(at int) int { // the end of a ".part" at at
		if at < len(text) && text[at] == '.' {
			return wordChars.end(text, at+1)
		}
		return at
	}
	switch second := dotted(end); {
	case isTelegramToken(text[:start], run):
		s.add(start, end, "telegram-bot-token")
	case isAWSKeyID(run) && hasAWSSecret(text[end:min(len(text), end+200)]):
		s.add(start, end, "cloud-access-key")
	case isAirtableToken(text[:start], run):
		s.add(start-18, end, "oauth-token")
	case isWalletKey(run) && startsWord(text, start):
		s.add(start, end, "private-key")
	case isBitLockerKey(run):
		s.add(start, end, "recovery-key")
	case len(run) == 32 && second-end == 17 && isHex(run) && isRandom(text[end+1:second]):
		s.add(start, second, "model-api-key") // Zhipu
	case isDiscordID(run) && second-end == 7 && dotted(second)-second > 27 && isRandom(text[second+1:dotted(second)]):
		s.add(start, dotted(second), "discord-bot-token")
	}
}

func hasAWSSecret(text string) bool {
	start, end := base64Chars.run(text, 0, 40)
	return start >= 0 && isRandom(text[start:end])
}

func isTelegramToken(before, run string) bool {
	if len(run) < 33 || len(run) > 38 {
		return false
	}
	botID, hasColon := strings.CutSuffix(before, ":")
	followsID := hasColon && len(botID) >= 8 && isDigits(botID[len(botID)-8:])
	return followsID && !isHex(run) && !isUUID(run) && isRandom(run)
}

func isAWSKeyID(run string) bool {
	return len(run) == 20 && startsWithOneOf(run, "AKIA", "ASIA") && isConstantName(run) && isRandom(run)
}

func isAirtableToken(before, run string) bool {
	if len(run) != 64 || len(before) < 18 {
		return false
	}
	id := before[len(before)-18:]
	return strings.HasPrefix(id, "pat") && strings.HasSuffix(id, ".") && isHex(run)
}

// isWalletKey matches a private key in wallet import format.
func isWalletKey(run string) bool {
	isPlain := len(run) == 51 && run[0] == '5'
	isCompressed := len(run) == 52 && startsWithOneOf(run, "K", "L")
	return (isPlain || isCompressed) && !strings.ContainsAny(run, "0OIl_-") && isRandom(run)
}

func isBitLockerKey(run string) bool {
	hasGroups := len(run) == 55 && strings.Count(run, "-") == 7 && run[6] == '-' && run[48] == '-'
	return hasGroups && isNumber(run) && !isFiller(run)
}

// isDiscordID matches the first of a bot token's three parts.
func isDiscordID(run string) bool {
	return len(run) >= 23 && len(run) <= 28 && startsWithOneOf(run, "M", "N", "O")
}
