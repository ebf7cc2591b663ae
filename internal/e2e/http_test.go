//go:build unix

package e2e

import (
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"openclaw-ws/openclaw/internal/testkit"
)

func says(t *testing.T, out testkit.Output, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(out.String(), phrase) {
			t.Fatalf("the output lacks %q:\n%s", phrase, out)
		}
	}
}

func sameFiles(t *testing.T, a, b string) {
	t.Helper()
	if differences, err := testkit.Differences(a, b); err != nil || len(differences) > 0 {
		t.Fatalf("%s and %s differ in %q: %v", a, b, differences, err)
	}
}

// overHTTP returns a machine that has made its first backup to a new server.
func overHTTP(t *testing.T) (m *testkit.Machine, server *testkit.GitHTTP, url, dir string) {
	t.Helper()
	m, server = machine(t), testkit.NewGitHTTP(t, false)
	url, dir = server.Create(t, "agent.git")
	m.Setenv("OPENCLAW_WS_TOKEN=" + server.Token)
	m.Expect(0, "ws", "init", "--remote", url)
	return m, server, url, dir
}

func setFault(server *testkit.GitHTTP, fault func(http.ResponseWriter, *http.Request) bool) {
	server.Fault.Store(&fault)
}

func TestHTTPRoundTripAndSync(t *testing.T) {
	t.Parallel()
	a, server, url, dir := overHTTP(t)
	testkit.Generate(t, a.Workspace, 200, 1<<20, 1)
	a.Expect(0, "ws", "backup", "--tag", "big")
	a.Git(dir, "gc", "-q", "--aggressive")

	before := server.Requests.Load()
	a.Expect(0, "ws", "backup")
	if requests := server.Requests.Load() - before; requests == 0 || requests > 2 {
		t.Fatalf("a backup with nothing to send made %d requests; it asks what the remote has, and no more", requests)
	}
	b := machine(t)
	b.Setenv("OPENCLAW_WS_TOKEN="+server.Token, "PATH=")
	b.Expect(0, "ws", "migrate", url)
	sameFiles(t, a.Workspace, b.Workspace)

	a.Write("MEMORY.md", a.Read("MEMORY.md")+"from a\n")
	b.Write("MEMORY.md", b.Read("MEMORY.md")+"from b\n")
	a.Expect(0, "ws", "backup")
	b.Expect(3, "ws", "backup")
	a.Expect(0, "ws", "sync")
	b.Expect(0, "ws", "sync")
	b.Expect(0, "ws", "verify")
	sameFiles(t, a.Workspace, b.Workspace)
	a.Fsck(a.Workspace, b.Workspace, dir)
	if refs := a.Git(dir, "for-each-ref", "--format=%(refname)"); refs != "refs/heads/main\nrefs/tags/big" {
		t.Fatalf("the remote has\n%s", refs)
	}
}

func TestHTTPCredentials(t *testing.T) {
	t.Parallel()
	m, server := machine(t), testkit.NewGitHTTP(t, false)
	url, _ := server.Create(t, "agent.git")
	withToken := func(token string) string { return strings.Replace(url, "//", "//me:"+token+"@", 1) }
	edit := func(code int) testkit.Output {
		m.Write("notes.md", m.Read("notes.md")+"more\n")
		return m.Expect(code, "ws", "backup")
	}

	out := m.Expect(0, "ws", "init", "--remote", withToken(server.Token))
	if strings.Contains(out.String()+m.Read(".git/config")+m.Read(".git/openclaw/journal.json"), server.Token) {
		t.Fatal("the token is shown, or stored in the workspace")
	}
	if files := m.Must("find", m.Home+"/.local/share/openclaw-ws/logins", "-type", "f", "-perm", "600"); files == "" {
		t.Fatal("the token is not in a private file")
	}
	m.Expect(1, "ws", "remote", "set", withToken("mistyped"))
	edit(0)

	m.Expect(0, "ws", "remote", "logout")
	says(t, edit(4), "there is none", "remote login "+server.URL)
	m.Stdin = "stale\n"
	says(t, m.Expect(0, "ws", "remote", "login"), "no keyring")
	says(t, edit(4), "did not accept the token")
	m.Expect(0, "ws", "remote", "logout")

	m.Must("git", "config", "--global", "credential.helper", "!f() { printf '%s=%s\\n' username me password "+server.Token+"; }; f")
	edit(0)
	m.Must("git", "config", "--global", "url."+server.URL+"/.insteadOf", "short:")
	m.Expect(0, "ws", "remote", "set", "short:agent.git")
	edit(0)
	says(t, m.Expect(4, "ws", "init", "--remote", server.URL+"/absent.git"), "--create")
}

func TestTokenStaysWithItsHost(t *testing.T) {
	t.Parallel()
	m, server, _, _ := overHTTP(t)
	var visits, leaks atomic.Int64
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if visits.Add(1); r.Header.Get("Authorization") != "" {
			leaks.Add(1)
		}
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer other.Close()
	setFault(server, func(w http.ResponseWriter, r *http.Request) bool {
		http.Redirect(w, r, other.URL+r.URL.RequestURI(), http.StatusFound)
		return true
	})
	m.Write("notes.md", "x")
	m.Expect(4, "ws", "backup")

	// The same server as a proxy stands in for a plain-http host that is not loopback.
	m.Setenv("http_proxy=" + other.URL)
	says(t, m.Expect(4, "ws", "init", "--remote", "http://forge.invalid/agent.git"), "only to loopback")
	if visits.Load() < 2 || leaks.Load() > 0 {
		t.Fatalf("%d requests, %d with the token", visits.Load(), leaks.Load())
	}
}

func TestCustomAuthority(t *testing.T) {
	t.Parallel()
	m, server := machine(t), testkit.NewGitHTTP(t, true)
	url, _ := server.Create(t, "agent.git")
	m.Setenv("OPENCLAW_WS_TOKEN=" + server.Token)
	says(t, m.Expect(4, "ws", "init", "--remote", url), "not trusted", "sslCAInfo")
	testkit.WriteFile(t, m.Home+"/ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	m.Must("git", "config", "--global", "http.sslCAInfo", "~/ca.pem")
	m.Expect(0, "ws", "backup")
}

func TestPublicRemoteIsRefused(t *testing.T) {
	t.Parallel()
	m, server, _, dir := overHTTP(t)
	server.Public.Store(true)
	pushed := m.Git(dir, "rev-parse", "main")

	// A day later.
	today, earlier := time.Now().UTC().Format(time.DateOnly)+"T", time.Now().UTC().AddDate(0, 0, -3).Format(time.DateOnly)+"T"
	m.Write(".git/openclaw/journal.json", strings.ReplaceAll(m.Read(".git/openclaw/journal.json"), today, earlier))
	m.Write("notes.md", "x")
	says(t, m.Expect(1, "ws", "backup"), "public")
	if m.Git(dir, "rev-parse", "main") != pushed {
		t.Fatal("it pushed all the same")
	}
	m.Expect(0, "ws", "init", "--allow-public")

	url, _ := server.Create(t, "other.git")
	fresh := machine(t)
	says(t, fresh.Expect(1, "ws", "init", "--remote", url), "--allow-public")
	if _, err := os.Stat(fresh.Workspace); err == nil {
		t.Fatal("a refused init wrote the workspace")
	}
}

func TestHTTPFailures(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		answer http.HandlerFunc
		says   string
	}{
		"empty reply": {func(http.ResponseWriter, *http.Request) {}, "did not confirm"},
		"stall": {func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		}, "timed out"},
		"cut mid-push": {func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.CopyN(io.Discard, r.Body, 100)
			panic(http.ErrAbortHandler)
		}, "connection"},
		"outage": {func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }, "502"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m, server, _, dir := overHTTP(t)
			m.Expect(0, "config", "set", "ws.timeout", "1s")
			setFault(server, func(w http.ResponseWriter, r *http.Request) bool {
				if r.Method == http.MethodPost {
					test.answer(w, r)
				}
				return r.Method == http.MethodPost
			})
			m.Write("notes.md", "x")
			says(t, m.Expect(4, "ws", "backup"), test.says)
			says(t, m.Expect(3, "ws", "status"), test.says)
			server.Fault.Store(nil)
			m.Expect(0, "config", "unset", "ws.timeout")
			m.Expect(0, "ws", "backup")
			m.Git(dir, "cat-file", "-e", "main:notes.md")
		})
	}
}

func TestRetryAfterAndRejection(t *testing.T) {
	t.Parallel()
	m, server, _, dir := overHTTP(t)
	var refused atomic.Pointer[time.Time]
	var early atomic.Bool
	setFault(server, func(w http.ResponseWriter, _ *http.Request) bool {
		if !refused.CompareAndSwap(nil, new(time.Now())) {
			early.CompareAndSwap(false, time.Since(*refused.Load()) < 2*time.Second)
			return false
		}
		w.Header().Set("Retry-After", "2")
		w.WriteHeader(http.StatusTooManyRequests)
		return true
	})
	m.Write("notes.md", "x")
	if m.Expect(0, "ws", "backup"); early.Load() {
		t.Fatal("it came back before Retry-After")
	}
	script(t, filepath.Join(dir, "hooks", "pre-receive"), "echo over your quota; exit 1")
	m.Write("notes.md", "y")
	says(t, m.Expect(4, "ws", "backup"), "rejected", "over your quota")
}

func script(t *testing.T, path, body string) {
	t.Helper()
	// A child writes it, because a file that this process has open for writing cannot be run by a parallel test's fork.
	m := machine(t)
	m.Stdin = "#!/bin/sh\n" + body + "\n"
	m.Must("sh", "-c", `mkdir -p "${0%/*}" && cat > "$0" && chmod 755 "$0"`, path)
}

// The replies have the shapes in GitHub's and GitLab's API documentation.
func TestCreateOnRecordedForges(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		replies        map[string]string
		endpoint, body string
	}{
		"GitHub user":         {map[string]string{"/api/v3/user": `{"login":"Team"}`}, "/api/v3/user/repos", `{"name":"agent","private":true}`},
		"GitHub organisation": {map[string]string{"/api/v3/user": `{"login":"me"}`}, "/api/v3/orgs/team/repos", `{"name":"agent","private":true}`},
		"GitLab": {map[string]string{"/api/v4/user": `{"id":1}`, "/api/v4/namespaces/team": `{"id":42}`}, "/api/v4/projects",
			`{"name":"agent","path":"agent","visibility":"private","namespace_id":42}`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m, server := machine(t), testkit.NewGitHTTP(t, false)
			setFault(server, func(w http.ResponseWriter, r *http.Request) bool {
				if !strings.HasPrefix(r.URL.Path, "/api/") {
					return false
				}
				request, _ := httputil.DumpRequest(r, true)
				switch {
				case r.Header.Get("Authorization") != "Bearer "+server.Token:
					w.WriteHeader(http.StatusUnauthorized)
				case r.URL.Path == test.endpoint && r.Method == http.MethodPost && strings.HasSuffix(string(request), test.body):
					server.Create(t, "team/agent.git")
					w.WriteHeader(http.StatusCreated)
					_, _ = io.WriteString(w, `{"id":7}`)
				case test.replies[r.URL.Path] != "":
					_, _ = io.WriteString(w, test.replies[r.URL.Path])
				default:
					http.Error(w, `{"message":"Not Found"}`, http.StatusNotFound)
				}
				return true
			})
			m.Setenv("OPENCLAW_WS_TOKEN=" + server.Token)
			says(t, m.Expect(0, "ws", "init", "--create", "--remote", server.URL+"/team/agent.git"), "created the private repository")
		})
	}
}

func TestGitea(t *testing.T) {
	t.Parallel()
	forge, a, b := testkit.NewGitea(t), machine(t), machine(t)
	url := forge.URL + "/" + forge.User + "/agent.git"
	a.Stdin = forge.Token
	a.Expect(0, "ws", "remote", "login", forge.URL)
	says(t, a.Expect(4, "ws", "init", "--remote", url), "--create")
	says(t, a.Expect(1, "ws", "init", "--create", "--remote", forge.URL+"/nobody/agent.git"), "did not create")
	a.Expect(0, "ws", "init", "--create", "--remote", url)
	a.Write("notes.md", "x")
	a.Expect(0, "ws", "backup", "--tag", "v1")
	a.Expect(0, "ws", "verify")

	says(t, b.Expect(1, "ws", "migrate", url), "token") // so it is private
	b.Setenv("OPENCLAW_WS_TOKEN=" + forge.Token)
	b.Expect(0, "ws", "migrate", url)
	sameFiles(t, a.Workspace, b.Workspace)

	request, err := http.NewRequestWithContext(t.Context(), http.MethodPatch, forge.URL+"/api/v1/repos/tester/agent", strings.NewReader(`{"private":false}`))
	testkit.Check(t, err)
	request.Header = http.Header{"Authorization": {"token " + forge.Token}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	testkit.Check(t, err)
	testkit.Check(t, response.Body.Close())
	b.Write("notes.md", "y")
	says(t, b.Expect(1, "ws", "backup"), "public")
}
