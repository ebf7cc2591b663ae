package store

import (
	"time"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/workspace"
)

const ledgerFile = "openclaw/ledger.json"

// Ledger is what this machine must remember that no commit can tell. Unlike the journal, it is written durably.
type Ledger struct {
	Rules workspace.RuleMemory `json:"rules,omitzero"`
	// Moved lists the values that were moved from a file to the keyring.
	Moved []Moved `json:"moved,omitempty"`

	Verified Verification `json:"verified,omitzero"`
}

// Moved is a value that a file now names as ${Name}.
type Moved struct {
	Path string `json:"path"`
	Name string `json:"name"`
}

// Verification is how the last verify that reached a remote went.
type Verification struct {
	Remote  string         `json:"remote"`
	When    time.Time      `json:"when"`
	Problem *fault.Problem `json:"problem,omitempty"`
}

// Ledger reads the ledger.
func (s *Store) Ledger() Ledger {
	ledger, _ := disk.ReadJSON[Ledger](s.Repo.Path(ledgerFile)) // a garbled one must not stop backups
	return ledger
}

// EditLedger changes the ledger. The caller holds the workspace's lock.
func (s *Store) EditLedger(edit func(*Ledger)) error {
	ledger := s.Ledger()
	edit(&ledger)
	return disk.WriteJSON(s.Repo.Path(ledgerFile), ledger)
}
