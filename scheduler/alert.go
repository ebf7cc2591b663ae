package scheduler

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"github.com/DeRuina/timberjack"

	"openclaw-ws/openclaw/internal/host"
)

const alertPatience = 30 * time.Second

// LogPath is the daemon's log file.
func LogPath(dir string) string { return filepath.Join(dir, "schedule.log") }

// NewLog returns a JSON logger that writes to also and to two files of at most 1 MB each.
func NewLog(dir string, also io.Writer) *slog.Logger {
	file := &timberjack.Logger{Filename: LogPath(dir), MaxSize: 1, MaxBackups: 1}
	return slog.New(slog.NewMultiHandler(slog.NewJSONHandler(file, nil), slog.NewJSONHandler(also, nil)))
}

// Notify shows an event on the desktop, if there is one. The text never passes through a shell or script.
func Notify(ctx context.Context, h host.Host, event Event) {
	title, body := "OpenClaw backup: "+event.Task, event.Message+"\n"+event.Remedy
	argv := []string{"notify-send", "--app-name=openclaw", "--", title, html.EscapeString(body)}
	switch runtime.GOOS {
	case "darwin":
		argv = []string{"osascript", "-e", "on run argv", "-e", "display notification (item 2 of argv) with title (item 1 of argv)", "-e", "end run", title, body}
	case "windows":
		argv = []string{"powershell", "-NoProfile", "-Command", "Add-Type -AssemblyName System.Windows.Forms, System.Drawing; " +
			"$n = New-Object System.Windows.Forms.NotifyIcon; $n.Icon = [System.Drawing.SystemIcons]::Warning; $n.Visible = $true; " +
			"$n.ShowBalloonTip(10000, $env:OPENCLAW_TITLE, $env:OPENCLAW_BODY, 'None'); Start-Sleep 10; $n.Dispose()"}
	}
	_, _ = run(ctx, h.With("OPENCLAW_TITLE="+title, "OPENCLAW_BODY="+body), nil, argv...) // a server has no desktop
}

// RunAlertCommand gives an event, as JSON on stdin, to the user's shell command.
func RunAlertCommand(ctx context.Context, h host.Host, command string, event Event) error {
	data, err := json.Marshal(event)
	if err != nil {
		return err
	}
	argv := []string{"/bin/sh", "-c", command}
	if runtime.GOOS == "windows" {
		argv = []string{"powershell", "-NoProfile", "-Command", command}
	}
	if _, err := run(ctx, h.Env, append(data, '\n'), argv...); err != nil {
		return fmt.Errorf("ws.alertCommand failed: %w", errors.Unwrap(err)) // its output may repeat a token
	}
	return nil
}

// Ping tells a healthchecks-style service that all is well.
func Ping(ctx context.Context, address string) error {
	ctx, cancel := context.WithTimeout(ctx, alertPatience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	var response *http.Response
	if err == nil {
		response, err = http.DefaultClient.Do(request)
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err // the URL is a secret
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= 400 {
		return fmt.Errorf("ws.pingUrl answered %s", response.Status)
	}
	return nil
}

// run executes a helper program and returns its output.
func run(ctx context.Context, env []string, stdin []byte, argv ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, alertPatience)
	defer cancel()
	command := exec.CommandContext(ctx, argv[0], argv[1:]...)
	command.Env = env
	command.Stdin = bytes.NewReader(stdin)
	command.WaitDelay = time.Second
	out, err := command.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", argv[0], err, bytes.TrimSpace(out))
	}
	return string(out), nil
}
