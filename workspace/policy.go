package workspace

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/text"
)

// Our own paths in a workspace.
const (
	PolicyFile = ".openclaw-ws"
	VaultDir   = ".openclaw-vault"
)

const policyVersion = "1"

const sealedSuffix = ".age"

// IsVaultPath reports whether a path lies in the vault.
func IsVaultPath(name string) bool { return strings.HasPrefix(name, VaultDir+"/") }

// SealedPath returns where the vault keeps a file.
func SealedPath(name string) string { return VaultDir + "/" + name + sealedSuffix }

// PlainPath is the inverse of SealedPath. Any other path is returned as it is.
func PlainPath(sealed string) (string, bool) {
	name, ok := strings.CutSuffix(strings.TrimPrefix(sealed, VaultDir+"/"), sealedSuffix)
	if !ok || !IsVaultPath(sealed) {
		return sealed, false
	}
	return name, true
}

// Policy is what travels with a backup. Its file has one fact a line, so that two machines' edits always merge.
type Policy struct {
	Schedule  string
	Sync      bool
	Recipient string // the vault's public key
	Allowed   []Allowance
}

// Allowance lets one value in one file be backed up.
type Allowance struct{ Digest, Path string }

// Policy reads the workspace's policy. With no file it is empty.
func (w Workspace) Policy() (Policy, error) {
	data, err := disk.ReadOptional(w.File(PolicyFile))
	if err != nil {
		return Policy{}, err
	}
	return ParsePolicy(text.Decode(data), w.File(PolicyFile))
}

// ParsePolicy reads the content of a policy file.
func ParsePolicy(content, file string) (policy Policy, _ error) {
	for number, line := range strings.Split(content, "\n") {
		key, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		understood := true
		switch key {
		case "version":
			understood = value == policyVersion
		case "schedule", "sync":
			policy.Schedule, policy.Sync = value, key == "sync"
		case "vault":
			policy.Recipient = value
		case "allow":
			digest, quoted, _ := strings.Cut(value, " ")
			name, err := strconv.Unquote(quoted)
			policy.Allowed, understood = append(policy.Allowed, Allowance{digest, name}), err == nil
		default:
			understood = key == "" || key[0] == '#'
		}
		if !understood {
			return policy, fault.Errorf("line %d of %s is not understood", number+1, file).
				Fix("upgrade openclaw if a newer release wrote it; otherwise remove that line")
		}
	}
	return policy, nil
}

// EditPolicy changes a policy and writes it. The file is created only when there is something to say.
func (w Workspace) EditPolicy(policy Policy, edit func(*Policy) error) error {
	before := policy.encode()
	if err := edit(&policy); err != nil || policy.encode() == before {
		return err
	}
	return disk.WriteFile(w.File(PolicyFile), []byte(policy.encode()), 0o644)
}

func (p Policy) encode() string {
	lines := []string{"# Written by `openclaw ws`. It travels with the backup.", "version " + policyVersion}
	if p.Schedule != "" && p.Sync {
		lines = append(lines, "sync "+p.Schedule)
	} else if p.Schedule != "" {
		lines = append(lines, "schedule "+p.Schedule)
	}
	if p.Recipient != "" {
		lines = append(lines, "vault "+p.Recipient)
	}
	for _, allowed := range p.Allowed {
		if line := fmt.Sprintf("allow %s %q", allowed.Digest, allowed.Path); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n") + "\n"
}
