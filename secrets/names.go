package secrets

import (
	"path"
	"strings"

	"openclaw-ws/openclaw/internal/names"
)

// CredentialFileRule is the rule of a finding about a file's name alone.
const CredentialFileRule = "credential-file"

// IsCredentialFile reports whether files of this name exist to hold credentials, in any letter case. So do their copies.
func IsCredentialFile(name string) bool {
	base := strings.ToLower(path.Base(names.Original(name)))
	switch path.Ext(base) {
	case ".example", ".sample", ".template", ".dist", ".age":
		return false
	case ".env", ".key", ".pem", ".p12", ".pfx", ".ppk", ".jks", ".keystore":
		return true
	}
	switch base {
	case "credentials.json", ".credentials.json", "auth-profiles.json", ".netrc", "_netrc", ".git-credentials", ".pgpass",
		"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "id_ecdsa_sk", "id_ed25519_sk":
		return true
	case "credentials":
		return strings.EqualFold(path.Base(path.Dir(name)), ".aws")
	}
	isOAuthClient := strings.HasPrefix(base, "client_secret") && strings.HasSuffix(base, ".json")
	return isOAuthClient || strings.HasPrefix(base, ".env.")
}
