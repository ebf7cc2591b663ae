package keyring

import (
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"openclaw-ws/openclaw/internal/disk"
)

// Logins keeps a user name and token for each HTTP origin: in the keyring or,
// where there is none, in a private file under Dir.
type Logins struct {
	Keyring Keyring
	Dir     string
}

func (l Logins) file(origin string) string { return filepath.Join(l.Dir, url.QueryEscape(origin)) }

// Save stores a login, and returns the file it is in if that is not the keyring.
func (l Logins) Save(origin, user, token string) (file string, err error) {
	entry := user + "\n" + token
	if l.Keyring.Set("login/"+origin, entry) == nil {
		_ = os.Remove(l.file(origin)) // an older one would win
		return "", nil
	}
	return l.file(origin), disk.WriteFrom(l.file(origin), 0o600, disk.Bytes([]byte(entry)))
}

// Load returns a stored login, or empty strings.
func (l Logins) Load(origin string) (user, token string) {
	data, _ := disk.ReadOptional(l.file(origin))
	entry := string(data)
	if entry == "" {
		entry, _ = l.Keyring.Get("login/" + origin) // no keyring, no login
	}
	user, token, _ = strings.Cut(entry, "\n")
	return user, strings.TrimSpace(token)
}

// Forget removes a login, and reports whether there was one.
func (l Logins) Forget(origin string) (bool, error) {
	inKeyring := l.Keyring.Delete("login/"+origin) == nil
	err := os.Remove(l.file(origin))
	if errors.Is(err, os.ErrNotExist) {
		return inKeyring, nil
	}
	return true, err
}
