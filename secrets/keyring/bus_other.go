//go:build !linux

package keyring

func reachable() error { return nil }
