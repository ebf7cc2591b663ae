// Package machine is what every job needs to know of the computer that it runs on.
package machine

import (
	"cmp"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/host"
	"openclaw-ws/openclaw/internal/names"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/secrets/keyring"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/config"
	"openclaw-ws/openclaw/workspace/store"
)

// VaultKeyVariable may hold the vault's recovery key.
const VaultKeyVariable = "OPENCLAW_WS_VAULT_KEY"

// Machine is the user's computer, with its configuration loaded.
type Machine struct {
	Host     host.Host
	Config   *config.Config
	Progress gitops.Progress
	// Binary returns a path of this program that will still work next month.
	Binary func() (string, error)
	// AskVaultKey, if set, prompts for the vault key.
	AskVaultKey func() string

	loadingKey     sync.Once
	fingerprintKey []byte
}

// Keyring is the user's keyring.
func (m *Machine) Keyring() keyring.Keyring { return keyring.Keyring{Interactive: m.Host.Interactive} }

// Logins is the store of HTTPS tokens.
func (m *Machine) Logins() keyring.Logins {
	return keyring.Logins{Keyring: m.Keyring(), Dir: filepath.Join(m.Host.DataDir(), "logins")}
}

// VaultKey finds the key for a recipient in the environment or the keyring, or returns "".
func (m *Machine) VaultKey(recipient string) string {
	key := m.Host.Getenv(VaultKeyVariable)
	if key == "" && recipient != "" {
		key, _ = m.Keyring().Get("vault/" + recipient) // no keyring, no key
	}
	return key
}

// VaultKeyOrAsk is VaultKey, and then the prompt if there is one.
func (m *Machine) VaultKeyOrAsk(recipient string) string {
	key := m.VaultKey(recipient)
	if key == "" && m.AskVaultKey != nil {
		return m.AskVaultKey()
	}
	return key
}

// KeepVaultKey puts a key in the keyring, where there is one.
func (m *Machine) KeepVaultKey(recipient, key string) { _ = m.Keyring().Set("vault/"+recipient, key) }

// HostName is the lasting part of this machine's names.
func (m *Machine) HostName() string {
	name, _, _ := strings.Cut(m.Host.Name, ".")
	return config.NormalizeID(name)
}

// NewName returns a name to commit under. It has a random part, because cloned servers and containers share host names.
func (m *Machine) NewName() string { return m.HostName() + "-" + strings.ToLower(rand.Text()[:4]) }

// DefaultRemote is the bare repository that is used when no remote is given.
func (m *Machine) DefaultRemote(w workspace.Workspace) string {
	name := "workspace"
	if profile, ok := strings.CutPrefix(filepath.Base(m.Config.StateDir), ".openclaw-"); ok {
		name += "-" + profile
	}
	if w.Unlisted {
		name += "." + w.Agent
	}
	return filepath.Join(m.Host.DataDir(), name+".git")
}

// Covers reports whether backups cover a workspace. One that has vanished still counts, and fails loudly.
func (m *Machine) Covers(w workspace.Workspace) bool {
	return m.Config.InitialisedAt(w) != "" || store.IsInitialised(w)
}

// Covered lists the workspaces that backups cover.
func (m *Machine) Covered() []workspace.Workspace {
	return Distinct(slices.DeleteFunc(m.Config.Workspaces(), func(w workspace.Workspace) bool { return !m.Covers(w) }))
}

// Uncovered lists the agents that have files, that no backup covers, and that the user has not left out.
func (m *Machine) Uncovered() []workspace.Workspace {
	all := m.Config.Workspaces()
	covered := m.Covered()
	return Distinct(slices.DeleteFunc(all, func(w workspace.Workspace) bool {
		isCovered := slices.ContainsFunc(covered, func(other workspace.Workspace) bool { return config.SameFolder(other.Path, w.Path) })
		return isCovered || m.Config.IsLeftOut(w) || w.IsEmpty()
	}))
}

// Distinct keeps the first of the agents that share a folder.
func Distinct(all []workspace.Workspace) []workspace.Workspace {
	var kept []workspace.Workspace
	for _, w := range all {
		if !slices.ContainsFunc(kept, func(other workspace.Workspace) bool { return config.SameFolder(other.Path, w.Path) }) {
			kept = append(kept, w)
		}
	}
	return kept
}

// Inner lists the workspaces inside w that are backed up by themselves.
func (m *Machine) Inner(w workspace.Workspace) []string {
	var inner []string
	for _, other := range m.Config.Workspaces() {
		if other.Path == w.Path {
			continue
		}
		name, inside := host.Within(host.RealPath(w.Path), host.RealPath(other.Path))
		if inside && name != "." && store.IsInitialised(other) {
			inner = append(inner, name)
		}
	}
	return inner
}

// CheckLocation refuses a workspace that would take in the user's credentials.
func (m *Machine) CheckLocation(w workspace.Workspace) error {
	return w.CheckLocation(m.Host.Home, m.Config.Home, m.Config.StateDir, m.Host.DataDir(), filepath.Join(m.Host.Home, ".ssh"))
}

// WalkOptions gathers what git would consult in a workspace.
func (m *Machine) WalkOptions(w workspace.Workspace, git gitops.Config) workspace.WalkOptions {
	global := func(key, name string) string {
		return host.Expand(m.Host.Home, cmp.Or(git.Get(key), filepath.Join(m.Host.ConfigHome(), "git", name)))
	}
	return workspace.WalkOptions{
		GlobalIgnore: global("core.excludesfile", "ignore"), GlobalAttributes: global("core.attributesfile", "attributes"),
		FoldCase: git.Bool("core.ignorecase", false), Precompose: git.Bool("core.precomposeunicode", false), Skip: m.Inner(w),
	}
}

// Scanner returns a scanner that passes what the policy allows, in a file and in our copies of it.
func (m *Machine) Scanner(policy workspace.Policy) *secrets.Scanner {
	return &secrets.Scanner{Key: m.key, Allowed: func(finding secrets.Finding, value string) bool {
		for _, name := range slices.Compact([]string{finding.Path, names.Original(finding.Path)}) {
			digest := sync.OnceValue(func() string { return secrets.Digest(name, value) })
			if slices.ContainsFunc(policy.Allowed, func(a workspace.Allowance) bool { return a.Path == name && a.Digest == digest() }) {
				return true
			}
		}
		return false
	}}
}

// key returns this machine's fingerprint key. If it cannot be stored, fingerprints last for one run.
func (m *Machine) key() []byte {
	m.loadingKey.Do(func() {
		path := filepath.Join(m.Host.DataDir(), "fingerprint.key")
		fresh := []byte(rand.Text())
		if !disk.Exists(path) {
			_ = disk.WriteNew(path, 0o600, disk.Bytes(fresh)) // another process may win
		}
		m.fingerprintKey, _ = os.ReadFile(path)
		if len(m.fingerprintKey) == 0 {
			m.fingerprintKey = fresh
		}
	})
	return m.fingerprintKey
}

// PrivateFolder returns a new place, where no backup looks, for copies of a workspace's files.
func (m *Machine) PrivateFolder(w workspace.Workspace) string {
	return disk.Unused(filepath.Join(m.Host.DataDir(), "replaced", w.Agent+"-"+disk.Stamp()), "")
}

// Record returns what every commit says of this machine and of the agent.
func (m *Machine) Record(s *store.Store) store.Record {
	w := s.Workspace
	record := store.Record{Machine: s.Machine(), Home: m.Config.Home}
	if w.Unlisted {
		return record
	}
	record.Agent, record.Folder = w.Agent, host.Abbreviate(m.Config.Home, w.Path)
	for _, other := range m.Config.Workspaces() {
		if other.Agent != w.Agent && other.Path == w.Path {
			record.SharedWith = append(record.SharedWith, other.Agent)
		}
	}
	if w.Sandboxed {
		record.Access = string(w.Access)
	}
	return record
}
