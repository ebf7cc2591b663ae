package secrets

import (
	"strings"
	"sync"
)

// role is what a word says about a value near it.
type role uint8

const (
	plainRole role = iota

	// Labels: values are looked for around these.
	passwordRole // anything that a person makes up
	pinRole      // often digits
	loginRole    // an account, as in "user / password"
	secretRole   // a generated value
	keyRole      // the same, or something else altogether
	cueRole      // speaks of getting in without naming a credential

	identifierRole      // announces an id, hash or address
	aboutRole           // after a label, names something about the credential
	secretQualifierRole // before "key", makes it a credential
	plainQualifierRole  // before "key" or "token", makes it an identifier
	fillerRole          // placeholders are made of these
	stateRole           // says what a password is like, or where it is
	technicalRole       // a format, product or algorithm that takes a number
	entryRole           // what one does with a credential
	linkRole            // joins a label to its value
	negationRole
	prepositionRole
	grammarRole

	// What is not a word.
	generatedRole
	numberRole
	markRole
	assignmentRole
	stopRole
	newlineRole
)

func (r role) isLabel() bool { return r >= passwordRole && r <= cueRole }

func (r role) namesCredential() bool { return r >= passwordRole && r <= keyRole }

type roleSet uint32

func roles(members ...role) (set roleSet) {
	for _, r := range members {
		set |= 1 << r
	}
	return set
}

func (set roleSet) has(r role) bool { return set&(1<<r) != 0 }

// vocabulary groups words that mean alike, so that what is learned of one holds for the rest.
// A word that is listed twice has the first role.
var vocabulary = [...]string{
	passwordRole: `password passwords passwd passphrase passphrases passcode passcodes passworded pass pwd psw pswd pw psk pasword passw passwort kennwort contrasena contrase senha mima requirepass
		密码 密碼 口令 授权码 授權碼 访问码 通行码 通行碼 超密 暗号 密語 密语 暗码 短语 パスワード 비밀번호 пароль 🔑`,
	pinRole:   `pin pins puk code codes combination combo keypad 恢复码 安全码 备用码 激活码 开门码 解锁码 门禁 门锁 锁屏 解鎖碼`,
	loginRole: `login logins credential credentials cred creds account user username admin root 账密 账号 帐号 帳號 账户 用户名 管理员`,
	secretRole: `secret secrets token tokens apikey bearer authorization cookie cookies sessdata
		密钥 秘钥 密匙 秘匙 密鑰 金鑰 私钥 私鑰 令牌 權杖 凭据`,
	keyRole: `key keys auth sk ak totp otp wif seed webhook hmac authenticator 凭证 憑證 钥匙`,
	cueRole: `sudo signin sign signed log logged logs unlock unlocks unlocked authenticate authenticates authenticated authentication decrypt decrypts encrypted
		authorize authorise authorized authorised disarm disarms protected locked phrase wifi ssh wpa community 鉴权 认证 登录 登陆 登入 解锁 解鎖 解压 签名 加密`,
	identifierRole: `id ids uuid guid commit commits sha md hash hashes hashed digest checksum checksums fingerprint request req trace session
		rev revision build run job ticket issue pr tx txid transaction address addr pubkey etag integrity doc document page message
		order invoice version model name serial arn correlation branch tag container image thumbprint nonce salt isbn sku cid ray channel mint topic contract
		number tracking reference ref booking confirmation coupon promo hostname ssid identifier nickname handle called named filename title slug
		artifact receipt case postcode zip postal flight plate room seat phone workspace org cluster bucket zone region snapshot boundary release port gamertag
		编号 編號 单号 單號 订单 訂單 型号 序列号 工号 学号 卡号 票号 尾号 号码 手机号 雜湊 哈希 指纹 地址 公钥 公鑰 提交 版本 名称 名稱 名字 昵称 暱稱 名 校验 摘要 会话 请求 标识 合约
		快递 工单 流水 文档 交易 车牌 航班 邮编 电话 取件码 优惠码 邀请码`,
	aboutRole: `names file files path dir url uri endpoint type kind count limit limits length len size env var variable policy prompt field label hint
		header prefix suffix format expiry expires expiration ttl usage budget mode method provider source command cmd manager store regex pattern rules rule error
		required enabled symbol alias strength selector input index param stdin status time timeout profile scope scopes scheme algorithm alg email host domain
		tenant min max rotation event transfer balance price supply holder holders
		长度 文件 路径 策略 规则 管理 提示 类型 算法 强度 复杂度 有效期 格式 变量`,
	secretQualifierRole: `api access private priv app application license licence master encryption encrypt decryption signing client service server
		subscription consumer shared preshared wallet deploy recovery send push bot stream security aes jwt gateway role integration developer dev prod
		production live unseal backup activation web device refresh oauth door gate alarm lock safe garage keypad 访问 应用 接口 网关 推流`,
	plainQualifierRole: `public pub existing publishable cache idempotency dedupe dedup primary foreign sort partition object storage row map lookup gpg pgp site project
		translation routing unique next continuation cursor sync pagination csrf xsrf docx folder wiki node sheet spreadsheet space obj parent img media erc
		chat thread task resume cancel cancellation lease design output anon verify verification item citation 公开 公共 分页 缓存 幂等 同步 游标`,
	fillerRole: `your yours my example sample placeholder redacted changeme change replace replaceme insert todo tbd dummy fake here xxx removed masked hidden
		示例 占位 你的`,
	stateRole: `true false null none nil undefined empty blank string boolean integer varchar text bytes unknown optional default same unset missing
		invalid incorrect wrong correct secure strong weak always forgotten unchanged mandatory expired keychain keyring bitwarden lastpass keepass keepassxc
		vault vaultwarden dashlane above below manual auto random absent present postgres guest mysql redis test testing foobar plain plaintext bcrypt scrypt
		failure success disabled minimum maximum confirm forgot please least characters chars digits letters`,
	technicalRole: `rsa ed x hs rs es utf base argon pbkdf tls ssl ipv http h v gpt claude win windows ubuntu python ios macos iso rfc cve pkcs fido u bip
		secp chacha poly int uint float s k kerberos ldap saml qwen glm deepseek kimi mistral sm llama gemini pg nist sp gcm cbc ctr oaep pss ecdsa ecdh sae`,
	entryRole: `use using uses used type typed enter entered paste pasted try put punch tap give gave chose picked opens open accepts takes works worked
		generated rotated regenerated created new 用 填 输 输入 輸入 生成 新的 试试`,
	linkRole: `is was are now to be set changed reset updated becomes remains still just currently value basic with
		是 为 為 改为 改成 换成 设为 设置为 设成 设置成 重置为 更新为 更换为 換成 改為 設為 就是 还是 都是 也是 如下 值`,
	negationRole:    `no not never without isn don doesn didn won 不 没 别 未 无`,
	prepositionRole: `of in on at for from by into behind under 的`,
	grammarRole: `the a an and or but if it its this that these those i you he she we they her his our their me him them
		has have had will would can must should as so when then than only via per see ask`,
}

const longestChineseWord = 6

// lexicon maps a word's hash to its role.
type lexicon [1 << 12]struct {
	hash uint32
	role role
}

var theLexicon = sync.OnceValue(func() *lexicon {
	words := new(lexicon)
	for r, list := range vocabulary {
		for word := range strings.FieldsSeq(list) {
			if hash := hashWord(word); words.role(hash) == plainRole {
				slot := &words[words.slot(hash)]
				slot.hash, slot.role = hash, role(r)
			}
		}
	}
	return words
})

func (l *lexicon) slot(hash uint32) uint32 {
	slot := hash * 0x9e3779b1 >> 20
	for l[slot].role != plainRole && l[slot].hash != hash {
		slot = (slot + 1) % uint32(len(l))
	}
	return slot
}

func (l *lexicon) role(hash uint32) role { return l[l.slot(hash)].role }

// english returns a word's role. One that ends in a label, like "dbpassword", has that label's.
func (l *lexicon) english(word string, hash uint32) role {
	r := l.role(hash)
	if r != plainRole || len(word) < 5 {
		return r
	}
	for _, label := range [...]string{"password", "passwd", "pwd", "pass", "secret", "token", "key"} {
		if n := len(word) - len(label); fold(word[len(word)-1]) == label[len(label)-1] && n > 0 && hasPrefixFold(word[n:], label) {
			if strings.Contains(" by com sur tres over under mon tur hoc whis don hot joc ", " "+strings.ToLower(word[:n])+" ") {
				break
			}
			return l.role(hashWord(label))
		}
	}
	return plainRole
}

func roleOf(word string) role { return theLexicon().english(word, hashWord(word)) }

// hashWord is FNV-1a, blind to the case of ASCII letters.
func hashWord(word string) uint32 {
	hash := uint32(2166136261)
	for i := range len(word) {
		hash = (hash ^ uint32(lowerCase[word[i]])) * 16777619
	}
	return hash
}

var lowerCase = func() (table [256]byte) {
	for c := range table {
		table[c] = byte(c)
		if isUpper(byte(c)) {
			table[c] = fold(byte(c))
		}
	}
	return table
}()
