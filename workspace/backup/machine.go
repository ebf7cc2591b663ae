// Package backup holds the jobs that combine the other packages: back up, migrate, restore, sync and verify.
package backup

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/gitops/remote"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/host"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/secrets/keyring"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/config"
)

// Machine is what every job needs to know of the computer it runs on.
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

func (m *Machine) connect(url, dir string, git gitops.Config) (*remote.Remote, error) {
	return remote.New(url, remote.Access{
		Host: m.Host, Dir: dir, Config: git, Timeout: m.Config.Settings.Timeout,
		Stored: func(origin string) remote.Credential {
			user, token := m.Logins().Load(origin)
			return remote.Credential{User: user, Token: token}
		},
	})
}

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

// IsInitialised reports whether backups have been set up in a workspace.
func IsInitialised(w workspace.Workspace) bool { return ownConfig(w).Get(branchKey) != "" }

// ownConfig returns the settings of a workspace's repository, or none if they cannot be read.
func ownConfig(w workspace.Workspace) gitops.Config {
	settings, _ := gitops.ReadConfig(w.File(".git/config"))
	return settings
}

// Covered lists the workspaces that backups cover. One that has vanished stays in the list, and fails loudly.
func (m *Machine) Covered() []workspace.Workspace {
	return Distinct(slices.DeleteFunc(m.Config.Workspaces(), func(w workspace.Workspace) bool {
		return m.Config.InitialisedAt(w) == "" && !IsInitialised(w)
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

// CheckLocation refuses a workspace that would take in the user's credentials.
func (m *Machine) CheckLocation(w workspace.Workspace) error {
	return w.CheckLocation(m.Host.Home, m.Config.Home, m.Config.StateDir, m.Host.DataDir(), filepath.Join(m.Host.Home, ".ssh"))
}

// scanner returns a scanner that passes what the policy allows.
func (m *Machine) scanner(policy workspace.Policy) *secrets.Scanner {
	return &secrets.Scanner{Key: m.key, Allowed: func(finding secrets.Finding, value string) bool {
		digest := sync.OnceValue(func() string { return secrets.Digest(finding.Path, value) })
		return slices.ContainsFunc(policy.Allowed, func(a workspace.Allowance) bool { return a.Path == finding.Path && a.Digest == digest() })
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
		if m.fingerprintKey, _ = os.ReadFile(path); len(m.fingerprintKey) == 0 {
			m.fingerprintKey = fresh
		}
	})
	return m.fingerprintKey
}

// PrivateCopier returns a function that copies a workspace's file to where no backup looks, and
// the folder that it copies to.
func (m *Machine) PrivateCopier(w workspace.Workspace) (keep func(name string) error, dir string) {
	dir = disk.Unused(filepath.Join(m.Host.DataDir(), "replaced", w.Agent+"-"+disk.Stamp()), "")
	return func(name string) error { return disk.Copy(w.File(name), filepath.Join(dir, name)) }, dir
}
