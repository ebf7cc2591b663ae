package scheduler

import (
	"context"
	"encoding/xml"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"text/template"
	"time"

	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/templates"
)

type launchd struct{ Service }

func (l launchd) domain() string { return "gui/" + strconv.Itoa(os.Getuid()) }

func (l launchd) file() string {
	return filepath.Join(l.Host.Home, "Library", "LaunchAgents", l.Name+".plist")
}

func (l launchd) environment(ctx context.Context) ([]string, error) {
	if _, err := l.run(ctx, "launchctl", "print", l.domain()); err != nil {
		return nil, err
	}
	// Agents get the SSH agent that launchd provides, and not one that a shell started.
	socket := l.Host.Getenv("SSH_AUTH_SOCK")
	if !strings.Contains(socket, "com.apple.launchd") {
		socket = ""
	}
	return []string{"SSH_AUTH_SOCK=" + socket}, nil
}

func escapeXML(s string) string {
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(s)) // a Builder never fails
	return out.String()
}

func (l launchd) render() ([]byte, error) {
	plist, err := templates.Render("service/launchd.plist", template.FuncMap{
		"xml":   escapeXML,
		"name":  func(pair string) string { name, _, _ := strings.Cut(pair, "="); return name },
		"value": func(pair string) string { _, value, _ := strings.Cut(pair, "="); return value },
	}, l.Service)
	return []byte(plist), err
}

func (l launchd) start(ctx context.Context) (_ *fault.Problem, err error) {
	_ = l.stop(ctx) // fails unless an older one is loaded
	_, _ = l.run(ctx, "launchctl", "enable", l.domain()+"/"+l.Name)
	// bootout returns before the old one has gone.
	for range 10 {
		if _, err = l.run(ctx, "launchctl", "bootstrap", l.domain(), l.file()); err == nil {
			break
		}
		time.Sleep(500 * time.Millisecond)
	}
	return nil, err
}

func (l launchd) stop(ctx context.Context) error {
	_, err := l.run(ctx, "launchctl", "bootout", l.domain()+"/"+l.Name)
	return err
}
