// Package keyring keeps values in the operating system's keyring, and never hangs on it.
package keyring

import (
	"errors"
	"fmt"
	"time"

	system "github.com/zalando/go-keyring"

	"openclaw-ws/openclaw/internal/fault"
)

// service names our entries in the keyring.
const service = "openclaw-ws"

// ErrNotFound means that the keyring works and has no such entry.
var ErrNotFound = system.ErrNotFound

// Keyring is the user's keyring.
type Keyring struct {
	Interactive bool // someone can unlock it
}

// call runs one operation, giving up on a keyring that waits for an unlock that nobody will give.
func (k Keyring) call(operation func() (string, error)) (string, error) {
	type outcome struct {
		value string
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		var o outcome
		o.err = reachable()
		if o.err == nil {
			o.value, o.err = operation()
		}
		done <- o
	}()
	patience := 5 * time.Second
	if k.Interactive {
		patience = time.Minute
	}
	o := outcome{err: errors.New("it did not answer, and may be locked")}
	select {
	case o = <-done:
	case <-time.After(patience):
	}
	switch {
	case o.err == nil, errors.Is(o.err, ErrNotFound):
		return o.value, o.err
	case errors.Is(o.err, system.ErrSetDataTooBig):
		return "", fault.Errorf("the value is too large for the keyring").Fix("keep it in a file, and back that up with `openclaw ws vault enable`")
	}
	return "", fault.Errorf("no usable OS keyring: %w", o.err).
		Fix("unlock it or run this in a desktop session; on a server, keep keys in .env and back that up with `openclaw ws vault enable`")
}

// Get reads an entry.
func (k Keyring) Get(name string) (string, error) {
	return k.call(func() (string, error) { return system.Get(service, name) })
}

// Set writes an entry and reads it back.
func (k Keyring) Set(name, value string) error {
	stored, err := k.call(func() (string, error) {
		if err := system.Set(service, name, value); err != nil {
			return "", err
		}
		return system.Get(service, name)
	})
	if err == nil && stored != value {
		return fmt.Errorf("the keyring did not keep %s intact", name)
	}
	return err
}

// Delete removes an entry.
func (k Keyring) Delete(name string) error {
	_, err := k.call(func() (string, error) { return "", system.Delete(service, name) })
	return err
}
