package scheduler

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/host"
	"openclaw-ws/openclaw/internal/text"
)

// Service is the daemon as the user's service manager runs it.
type Service struct {
	Host    host.Host
	Name    string
	Dir     string   // the daemon's
	Command []string // starting with the binary's absolute path
	Env     []string // KEY=value; no secrets, because it goes into a file
	Spec    string
	Sync    bool
}

// manager is one system's way to keep a program running for a user.
type manager interface {
	// environment returns what its services inherit. It fails if the manager is not there.
	environment(context.Context) ([]string, error)
	file() string
	render() ([]byte, error)
	start(context.Context) (warning *fault.Problem, err error)
	stop(context.Context) error
}

func (s Service) manager() manager {
	switch runtime.GOOS {
	case "darwin":
		return launchd{s}
	case "windows":
		return taskScheduler{s}
	}
	return systemd{s}
}

func (s Service) run(ctx context.Context, argv ...string) (string, error) {
	return run(ctx, s.Host.Env, nil, argv...)
}

// record is what was installed.
type record struct {
	Spec   string `json:"spec"`
	Sync   bool   `json:"sync"`
	Binary string `json:"binary"`
	File   string `json:"file"`
}

func recordPath(dir string) string { return filepath.Join(dir, "service.json") }

// EnableCommand spells the command that installs a schedule.
func EnableCommand(spec string, sync bool) string {
	command := "openclaw ws schedule enable " + text.ShellQuote(spec)
	if sync {
		command += " --sync"
	}
	return command
}

// Environment returns the environment that the daemon would have.
func (s Service) Environment(ctx context.Context) ([]string, error) {
	inherited, err := s.manager().environment(ctx)
	if err != nil {
		words := make([]string, len(s.Command))
		for i, word := range s.Command {
			words[i] = text.ShellQuote(word)
		}
		return nil, fault.Errorf("nothing was scheduled, because there is no user service manager here (%w)", err).
			Fix("have your container or supervisor keep this running: %s", strings.Join(words, " "))
	}
	return append(inherited, s.Env...), nil
}

// Enable installs and starts the service, and returns only once the daemon is seen to run.
func (s Service) Enable(ctx context.Context) (warning *fault.Problem, err error) {
	m := s.manager()
	content, err := m.render()
	if err != nil {
		return nil, err
	}
	if err := disk.WriteFrom(m.file(), 0o644, disk.Bytes(content)); err != nil {
		return nil, err
	}
	if warning, err = m.start(ctx); err != nil {
		return nil, fault.Errorf("the service did not start: %w", err).Fix("see what the service manager says of %s", m.file())
	}
	if err := disk.WriteJSON(recordPath(s.Dir), record{s.Spec, s.Sync, s.Command[0], m.file()}); err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(5 * time.Second); !isRunning(s.Dir); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			return &fault.Problem{Message: "the service is installed, but its daemon has not started", Remedy: "check `openclaw ws schedule status` and " + LogPath(s.Dir)}, nil
		}
	}
	return warning, nil
}

// Disable stops and removes the service, and reports whether a daemon still runs without it.
func (s Service) Disable(ctx context.Context) (stillRunning bool, err error) {
	m := s.manager()
	if disk.Exists(m.file()) || disk.Exists(recordPath(s.Dir)) {
		if err := m.stop(ctx); err != nil && isRunning(s.Dir) {
			return true, fault.Errorf("the service did not stop: %w", err).Fix("run this again from a login session")
		}
	}
	for _, path := range []string{m.file(), recordPath(s.Dir), statePath(s.Dir)} {
		if removeErr := os.Remove(path); !disk.Absent(removeErr) {
			err = errors.Join(err, removeErr)
		}
	}
	return isRunning(s.Dir), err
}

// InCrontab reports whether the user's crontab already runs git in a folder.
func InCrontab(ctx context.Context, h host.Host, dir string) bool {
	table, _ := run(ctx, h.Env, nil, "crontab", "-l") // no crontab, no line
	relative, underHome := host.Within(h.Home, dir)
	for line := range strings.Lines(table) {
		line = strings.TrimSpace(line) + " "
		namesFolder := strings.Contains(line, dir) || (underHome && strings.Contains(line, relative))
		if !strings.HasPrefix(line, "#") && strings.Contains(line, "git ") && namesFolder {
			return true
		}
	}
	return false
}
