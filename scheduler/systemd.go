package scheduler

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"text/template"

	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/templates"
)

type systemd struct{ Service }

func (s systemd) unit() string { return s.Name + ".service" }

func (s systemd) file() string {
	return filepath.Join(s.Host.ConfigHome(), "systemd", "user", s.unit())
}

func (s systemd) environment(ctx context.Context) ([]string, error) {
	out, err := s.run(ctx, "systemctl", "--user", "show-environment")
	return strings.Split(strings.TrimSpace(out), "\n"), err
}

var unitEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%", "\n", `\n`, "\r", `\r`, "\t", `\t`)

func (s systemd) render() ([]byte, error) {
	quote := func(word string) string { return `"` + unitEscaper.Replace(word) + `"` }
	unit, err := templates.Render("service/systemd.service", template.FuncMap{
		"assignment": quote,
		"argument":   func(word string) string { return quote(strings.ReplaceAll(word, "$", "$$")) },
	}, s.Service)
	return []byte(unit), err
}

func (s systemd) start(ctx context.Context) (*fault.Problem, error) {
	for _, args := range [][]string{{"daemon-reload"}, {"enable", s.unit()}, {"restart", s.unit()}} {
		if _, err := s.run(ctx, append([]string{"systemctl", "--user"}, args...)...); err != nil {
			return nil, err
		}
	}
	// Without linger, user services stop at logout and do not start at boot.
	user := strconv.Itoa(os.Getuid())
	if state, _ := s.run(ctx, "loginctl", "show-user", user, "--property=Linger"); strings.Contains(state, "=yes") {
		return nil, nil
	}
	if _, err := s.run(ctx, "loginctl", "--no-ask-password", "enable-linger", user); err != nil {
		return &fault.Problem{Message: "backups will run only while you are logged in, because linger could not be turned on", Remedy: "run `sudo loginctl enable-linger " + user + "`"}, nil //nolint:nilerr // the service itself runs
	}
	return nil, nil
}

func (s systemd) stop(ctx context.Context) error {
	_, err := s.run(ctx, "systemctl", "--user", "disable", "--now", s.unit())
	return err
}
