package bip39

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
)

func TestListIsThePublishedOne(t *testing.T) {
	const published = "2f5eed53a4727b4bf8880d8f3f199efc90e58503646d9ff8eff3a2ed3b24dbda" // SHA-256 of the standard's english.txt
	oneWordALine := strings.Join(strings.Fields(English), "\n") + "\n"
	if got := fmt.Sprintf("%x", sha256.Sum256([]byte(oneWordALine))); got != published {
		t.Fatalf("the list's checksum is %s", got)
	}
}
