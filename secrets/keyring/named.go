package keyring

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"openclaw-ws/openclaw/internal/fault"
)

// A keyring cannot be listed, so the names of the user's secrets are an entry of their own.
const (
	namesEntry  = "names"
	namedPrefix = "secret/"
)

// CheckName fails unless name can be an environment variable.
func CheckName(name string) error {
	if !regexp.MustCompile(`^[A-Za-z_]\w{0,99}$`).MatchString(name) {
		return fault.Errorf("that is not a usable name").Fix("use letters, digits and _, as in OPENAI_API_KEY")
	}
	return nil
}

// Names lists the user's secrets.
func (k Keyring) Names() ([]string, error) {
	names, err := k.Get(namesEntry)
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	return append([]string{}, strings.Fields(names)...), err
}

// Secret reads one of the user's secrets.
func (k Keyring) Secret(name string) (string, error) {
	value, err := k.Get(namedPrefix + name)
	if errors.Is(err, ErrNotFound) {
		return "", fault.Errorf("%s: %w", name, err).Fix("`openclaw ws secrets list` shows the names")
	}
	return value, err
}

// SetSecret stores one of the user's secrets.
func (k Keyring) SetSecret(name, value string) error {
	names, err := k.Names()
	if err != nil {
		return err
	}
	if err := k.Set(namedPrefix+name, value); err != nil {
		return err
	}
	return k.Set(namesEntry, strings.Join(slices.Compact(slices.Sorted(slices.Values(append(names, name)))), " "))
}

// RemoveSecret deletes one of the user's secrets.
func (k Keyring) RemoveSecret(name string) error {
	if _, err := k.Secret(name); err != nil {
		return err
	}
	names, err := k.Names()
	if err != nil {
		return err
	}
	if err := k.Set(namesEntry, strings.Join(slices.DeleteFunc(names, func(n string) bool { return n == name }), " ")); err != nil {
		return err
	}
	return k.Delete(namedPrefix + name)
}
