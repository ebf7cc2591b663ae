package coverage

import (
	"fmt"
	"strings"
	"testing"

	"openclaw-ws/openclaw/internal/testkit"
	"openclaw-ws/openclaw/workspace"
)

func TestWhatARuleLeavesOut(t *testing.T) {
	w := workspace.Workspace{Path: t.TempDir()}
	for _, name := range []string{"memory/old/a.md", "memory/img/a.png", "memory/sessions/a.md", "skills/a/SKILL.md", "skills/node_modules/x/SKILL.md", ".agents/skills/b/SKILL.md"} {
		testkit.WriteFile(t, w.File(name), "x")
	}
	for _, test := range []struct {
		paths string
		cause workspace.Cause
		want  string
	}{
		{"SOUL.md MEMORY.md", workspace.ByRule, "SOUL.md:true MEMORY.md:true"},
		{"memory/1.md memory/2.md", workspace.ByRule, "memory:true"},
		{"memory/old/ skills/a/ .agents/", workspace.ByRule, "memory/old:true skills/a:true .agents:true"},
		{"memory/sessions/", workspace.ByDefault, "memory/sessions:true"},
		{"memory/", workspace.ByChoice, "memory:false"},
		{"memory/img/ memory/index.sqlite skills/a/cache.json drafts/", workspace.ByRule, ""},
		{"skills/node_modules/", workspace.ByDefault, ""},
	} {
		var leftOut []workspace.Omission
		for name := range strings.FieldsSeq(test.paths) {
			rule := "*"
			if strings.HasSuffix(name, "/") {
				_, rule, _ = strings.CutLast("/"+strings.TrimSuffix(name, "/"), "/")
				rule += "/"
			}
			leftOut = append(leftOut, workspace.Omission{Path: name, Reason: rule, Cause: test.cause})
		}
		var got []string
		for _, gap := range ignoredCore(w, leftOut) {
			got = append(got, fmt.Sprintf("%s:%t", gap.What, gap.Core))
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s: got %q", test.paths, got)
		}
	}
}
