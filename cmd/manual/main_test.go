package main

import (
	"os"
	"testing"
)

func TestPageIsCurrent(t *testing.T) {
	if page, err := os.ReadFile("../../docs/commands.md"); err != nil || string(page) != commandsPage() {
		t.Fatal("run `go run ./cmd/manual > docs/commands.md`")
	}
}
