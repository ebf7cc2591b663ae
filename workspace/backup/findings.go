package backup

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"strings"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/secrets/keyring"
	"openclaw-ws/openclaw/workspace"
)

// Allow lets the value behind a fingerprint be backed up in its one file, and returns that file.
func (m *Machine) Allow(ctx context.Context, w workspace.Workspace, fingerprint string) (name string, err error) {
	var value string
	err = m.read(w, func(j *job) error {
		name, value, err = j.locate(ctx, fingerprint)
		return err
	})
	if err != nil {
		return "", err
	}
	return name, m.editPolicy(ctx, w, func(policy *workspace.Policy) error {
		policy.Allowed = append(policy.Allowed, workspace.Allowance{Digest: secrets.Digest(name, value), Path: name})
		return nil
	})
}

// Moved says where a secret went.
type Moved struct {
	Path string `json:"path"`
	Name string `json:"name"`
}

// Move puts the value behind a fingerprint in the keyring, and only then replaces it in its file with ${NAME}.
func (m *Machine) Move(ctx context.Context, w workspace.Workspace, fingerprint, variable string) (moved Moved, err error) {
	moved = Moved{Name: cmp.Or(variable, "SECRET_"+strings.ToUpper(fingerprint[:min(6, len(fingerprint))]))}
	err = m.read(w, func(j *job) (err error) {
		var value string
		if moved.Path, value, err = j.locate(ctx, fingerprint); err != nil {
			return err
		}
		path := w.File(moved.Path)
		before, err := disk.ReadOptional(path)
		content := text.Decode(before)
		if err != nil || value == "" || !strings.Contains(content, value) || !bytes.Equal(text.EncodeLike(before, content), before) {
			return cmp.Or(err, fault.Errorf("that finding is not plain text in a live file, so it cannot be replaced").
				Fix("edit the file yourself, or back it up encrypted with %s", j.command("vault enable")))
		}
		if old, err := m.Keyring().Secret(moved.Name); err == nil && old != value {
			return fault.Errorf("the keyring has another value as %s", moved.Name).Fix("choose another name")
		} else if err != nil && !errors.Is(err, keyring.ErrNotFound) {
			return err
		}
		if err := m.Keyring().SetSecret(moved.Name, value); err != nil {
			return err
		}
		if now, err := disk.ReadOptional(path); err != nil || !bytes.Equal(now, before) {
			return cmp.Or(err, fault.Errorf("%s changed just now, and was left alone", moved.Path).Fix("run this again"))
		}
		return disk.WriteFile(path, text.EncodeLike(before, strings.ReplaceAll(content, value, "${"+moved.Name+"}")), 0o600)
	})
	return moved, err
}

// locate returns the file and value behind a fingerprint, looking in the live files and then in history.
func (j *job) locate(ctx context.Context, fingerprint string) (name, value string, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	found := make(chan [2]string, 1)
	j.scan = &secrets.Scanner{Key: j.key, Allowed: func(finding secrets.Finding, value string) bool {
		if finding.Fingerprint == fingerprint {
			select {
			case found <- [2]string{finding.Path, value}:
				stop()
			default:
			}
		}
		return true
	}}
	listing, err := j.listLive(ctx, j.ws)
	if err == nil {
		_, err = j.scanLive(ctx, j.ws, j.scan, listing)
	}
	if err == nil {
		_, err = j.scanHistory(ctx)
	}
	select {
	case hit := <-found:
		return hit[0], hit[1], nil
	default:
		return "", "", cmp.Or(err, fault.Errorf("no finding has that fingerprint").Fix("%s lists the present ones", j.command("scan")))
	}
}
