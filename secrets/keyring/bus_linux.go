package keyring

import "github.com/godbus/dbus/v5"

// reachable looks for a session bus without starting one, as go-keyring would: that leaks a daemon each run.
func reachable() error {
	connection, err := dbus.SessionBusPrivateNoAutoStartup()
	if err != nil {
		return err
	}
	return connection.Close()
}
