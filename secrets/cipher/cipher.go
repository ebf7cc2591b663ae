// Package cipher encrypts with age, in the form that the stock age command reads.
//
//nolint:staticcheck // age would have new keys be hybrid ones, but stored vaults use X25519, and Debian's age opens no other
package cipher

import (
	"errors"
	"io"
	"strings"

	"filippo.io/age"

	"openclaw-ws/openclaw/internal/fault"
)

// Magic starts every age file.
const Magic = "age-encryption.org/"

// NewKey returns a recovery key and its public recipient.
func NewKey() (key, recipient string, err error) {
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		return "", "", err
	}
	return identity.String(), identity.Recipient().String(), nil
}

// Seal writes to w what fill produces, encrypted to recipient.
func Seal(w io.Writer, recipient string, fill func(io.Writer) error) error {
	parsed, err := age.ParseX25519Recipient(recipient)
	if err != nil {
		return fault.Errorf("the vault recipient is not valid").Fix("it is the public key, which starts with age1")
	}
	sealed, err := age.Encrypt(w, parsed)
	if err != nil {
		return err
	}
	if err := fill(sealed); err != nil {
		return err
	}
	return sealed.Close()
}

// Open decrypts r. The key may be the whole text of an age identity file.
func Open(r io.Reader, key string) (io.Reader, error) {
	const remedy = "give the recovery key that `ws vault enable` printed, in OPENCLAW_WS_VAULT_KEY or at the prompt"
	identities, err := age.ParseIdentities(strings.NewReader(strings.ToUpper(strings.TrimSpace(key))))
	if err != nil {
		return nil, fault.Errorf("that is not a vault key").Fix(remedy)
	}
	plain, err := age.Decrypt(r, identities...)
	if _, wrong := errors.AsType[*age.NoIdentityMatchError](err); wrong {
		return nil, fault.Errorf("that key does not open this vault").Fix(remedy)
	}
	return plain, err
}

// RecipientOf returns the public key that belongs to a recovery key, or "" if it is none.
func RecipientOf(key string) string {
	identities, _ := age.ParseIdentities(strings.NewReader(strings.ToUpper(strings.TrimSpace(key))))
	for _, identity := range identities {
		if own, ok := identity.(*age.X25519Identity); ok {
			return own.Recipient().String()
		}
	}
	return ""
}

// CheckHeader fails unless r starts as an age file does. It needs no key.
func CheckHeader(r io.Reader) error {
	_, err := age.ExtractHeader(r)
	return err
}
