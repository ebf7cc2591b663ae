package scheduler

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/templates"
)

// taskScheduler is the Windows Task Scheduler.
type taskScheduler struct{ Service }

func (t taskScheduler) file() string { return filepath.Join(t.Dir, t.Name+".xml") }

func (t taskScheduler) environment(ctx context.Context) ([]string, error) {
	_, err := t.run(ctx, "schtasks", "/?")
	// A task gets the user's stored variables, which cannot be told from this shell's. Ours are the ones that matter.
	return slices.DeleteFunc(slices.Clone(t.Host.Env), func(pair string) bool { return strings.HasPrefix(pair, "OPENCLAW_") }), err
}

// commandLine joins words so that CommandLineToArgvW gives them back.
func commandLine(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		word = regexp.MustCompile(`(\\*)"`).ReplaceAllString(word, `$1$1\"`)
		quoted[i] = `"` + regexp.MustCompile(`(\\+)$`).ReplaceAllString(word, `$1$1`) + `"`
	}
	return strings.Join(quoted, " ")
}

func (t taskScheduler) render() ([]byte, error) {
	data := struct {
		Command []string
		User    string
	}{slices.Clone(t.Command), t.Host.Getenv("USERDOMAIN") + `\` + t.Host.Getenv("USERNAME")}
	for _, pair := range t.Env { // a task has no environment of its own
		if !strings.HasPrefix(pair, "PATH=") {
			data.Command = append(data.Command, "--env", pair)
		}
	}
	task, err := templates.Render("service/task.xml", template.FuncMap{"xml": escapeXML, "commandLine": commandLine}, data)
	return text.EncodeLike([]byte("\xff\xfe"), task), err
}

func (t taskScheduler) start(ctx context.Context) (*fault.Problem, error) {
	_, _ = t.run(ctx, "schtasks", "/End", "/TN", t.Name) // fails unless an older one runs
	if _, err := t.run(ctx, "schtasks", "/Create", "/F", "/TN", t.Name, "/XML", t.file()); err != nil {
		return nil, err
	}
	_, err := t.run(ctx, "schtasks", "/Run", "/TN", t.Name)
	return nil, err
}

func (t taskScheduler) stop(ctx context.Context) error {
	_, _ = t.run(ctx, "schtasks", "/End", "/TN", t.Name)
	_, err := t.run(ctx, "schtasks", "/Delete", "/F", "/TN", t.Name)
	return err
}
