package testkit

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// GitHTTP is git http-backend on loopback, behind a token.
type GitHTTP struct {
	*httptest.Server
	Root, Token string
	Public      atomic.Bool
	Requests    atomic.Int64
	// Fault, if set, may answer a request in git's place.
	Fault atomic.Pointer[func(http.ResponseWriter, *http.Request) bool]
}

// NewGitHTTP starts the server, with TLS if asked.
func NewGitHTTP(t T, tls bool) *GitHTTP {
	s := &GitHTTP{Root: t.TempDir(), Token: Fake("{{hex:40}}", 1)}
	backend := &cgi.Handler{Path: Need(t, "git"), Args: []string{"http-backend"}, Stderr: io.Discard,
		Env: []string{"GIT_PROJECT_ROOT=" + s.Root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=test", "HOME=" + s.Root}}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.Requests.Add(1)
		if fault := s.Fault.Load(); fault != nil && (*fault)(w, r) {
			return
		}
		if _, token, _ := r.BasicAuth(); token != s.Token && (!s.Public.Load() || strings.Contains(r.URL.String(), "receive-pack")) {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			http.Error(w, "sign in", http.StatusUnauthorized)
			return
		}
		r.TransferEncoding = nil // net/http/cgi refuses chunks, though it has undone them
		_ = http.NewResponseController(w).EnableFullDuplex()
		backend.ServeHTTP(w, r)
	}))
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	if tls {
		s.StartTLS()
	} else {
		s.Start()
	}
	t.Cleanup(func() {
		s.CloseClientConnections()
		s.Close()
	})
	return s
}

// Bare creates an empty bare repository.
func Bare(t T, dir string) string {
	t.Helper()
	Check(t, exec.Command("git", "init", "-q", "--bare", "-b", "main", dir).Run())
	return dir
}

// Create makes a repository, and returns its URL and folder.
func (s *GitHTTP) Create(t T, name string) (url, dir string) {
	return s.URL + "/" + name, Bare(t, filepath.Join(s.Root, name))
}

// Relay forwards a loopback port to an address, and counts the bytes that clients send.
func Relay(t T, to string) (address string, sent *atomic.Int64) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	sent = new(atomic.Int64)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer client.Close()
				server, err := net.Dial("tcp", to)
				if err != nil {
					return
				}
				go func() {
					_, _ = io.Copy(server, io.TeeReader(client, counter{sent}))
					_ = server.Close()
				}()
				_, _ = io.Copy(client, server)
			}()
		}
	}()
	return listener.Addr().String(), sent
}

type counter struct{ *atomic.Int64 }

func (c counter) Write(p []byte) (int, error) {
	c.Add(int64(len(p)))
	return len(p), nil
}

func freeAddress(t T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Check(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// Start runs a process until the test ends.
func Start(t T, command *exec.Cmd) {
	t.Helper()
	Check(t, command.Start())
	t.Cleanup(func() {
		_ = command.Process.Signal(syscall.SIGTERM)
		_ = command.Wait()
	})
}

// Eventually waits for a condition.
func Eventually(t T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(90 * time.Second); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func awaitPort(t T, address string) {
	Eventually(t, address, func() bool {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	})
}

// SSHD is a real sshd on loopback.
type SSHD struct {
	Dir, Address, User string
}

// NewSSHD starts the server.
func NewSSHD(t T) *SSHD {
	sshd := Need(t, "sshd")
	account, err := user.Current()
	Check(t, err)
	s := &SSHD{Dir: t.TempDir(), Address: freeAddress(t), User: account.Username}
	for _, name := range []string{"host", "client", "stranger"} {
		Check(t, exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(s.Dir, name)).Run())
	}
	_ = os.MkdirAll("/run/sshd", 0o755) // only root needs it
	WriteFile(t, s.Dir+"/sshd_config", fmt.Sprintf("ListenAddress %s\nHostKey %[2]s/host\nAuthorizedKeysFile %[2]s/client.pub\n"+
		"PidFile none\nStrictModes no\nUsePAM no\nPasswordAuthentication no\nSetEnv HOME=%[2]s\n", s.Address, s.Dir))
	Start(t, exec.Command(sshd, "-D", "-e", "-f", s.Dir+"/sshd_config"))
	awaitPort(t, s.Address)
	return s
}

// Command returns an ssh command line for which the host "box" is this server, reached at address.
// Lines in extra come first, and so win.
func (s *SSHD) Command(t T, address, extra string) string {
	dir := t.TempDir()
	public, err := os.ReadFile(s.Dir + "/host.pub")
	Check(t, err)
	WriteFile(t, dir+"/known_hosts", "box "+string(public))
	name, port, _ := net.SplitHostPort(address)
	if !strings.Contains(extra, "IdentityFile") {
		extra += "\nHost *\nIdentityFile " + s.Dir + "/client"
	}
	WriteFile(t, dir+"/config", fmt.Sprintf("%s\nHost *\nHostName %s\nPort %s\nUser %s\nHostKeyAlias box\nUserKnownHostsFile %s/known_hosts\n", extra, name, port, s.User, dir))
	return "ssh -F " + dir + "/config"
}

// Gitea is a real Gitea on loopback, with one user.
type Gitea struct{ URL, User, Token string }

// NewGitea starts the server.
func NewGitea(t T) Gitea {
	binary, address := Need(t, "gitea"), freeAddress(t)
	dir, err := os.MkdirTemp("", "gitea") // not below the test's private folder, because it runs as nobody
	Check(t, err, os.Chmod(dir, 0o777))
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	_, port, _ := net.SplitHostPort(address)
	WriteFile(t, dir+"/app.ini", fmt.Sprintf("[server]\nHTTP_ADDR=127.0.0.1\nHTTP_PORT=%s\nROOT_URL=http://%s/\nOFFLINE_MODE=true\nDISABLE_SSH=true\n"+
		"[database]\nDB_TYPE=sqlite3\nPATH=%s/db\n[security]\nINSTALL_LOCK=true\n[cron.update_checker]\nENABLED=false\n[log]\nLEVEL=Error\n", port, address, dir))
	gitea := func(args ...string) *exec.Cmd {
		argv := append([]string{binary, "-w", dir, "-c", dir + "/app.ini"}, args...)
		if os.Getuid() == 0 {
			Check(t, os.Chown(dir+"/app.ini", 65534, 65534))
			argv = append([]string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"}, argv...)
		}
		command := exec.Command(argv[0], argv[1:]...)
		command.Env, command.Dir = []string{"HOME=" + dir, "USER=nobody", "PATH=/usr/bin:/bin"}, dir
		return command
	}
	var out []byte
	for _, args := range [][]string{
		{"migrate"},
		{"admin", "user", "create", "--username", "tester", "--password", Fake("{{alnum:20}}", 2), "--email", "tester@localhost.test", "--must-change-password=false"},
		{"admin", "user", "generate-access-token", "--username", "tester", "--scopes", "write:user,write:repository,write:organization", "--raw"},
	} {
		if out, err = gitea(args...).CombinedOutput(); err != nil {
			t.Fatalf("gitea %v: %v\n%s", args, err, out)
		}
	}
	Start(t, gitea("web"))
	awaitPort(t, address)
	return Gitea{"http://" + address, "tester", strings.TrimSpace(string(out))}
}

// StartKeyring gives the machine a session bus with an unlocked gnome-keyring.
func (m *Machine) StartKeyring() {
	daemon, socket := Need(m.T, "gnome-keyring-daemon"), m.T.TempDir()
	bus := m.Command(Need(m.T, "dbus-daemon"), "--session", "--nofork", "--print-address", "--address=unix:path="+socket+"/bus")
	address, err := bus.StdoutPipe()
	Check(m.T, err)
	Start(m.T, bus)
	line, err := bufio.NewReader(address).ReadString('\n')
	Check(m.T, err)
	m.Setenv("DBUS_SESSION_BUS_ADDRESS="+strings.TrimSpace(line), "XDG_RUNTIME_DIR="+socket)
	m.Stdin = Fake("{{alnum:12}}", 3)
	Start(m.T, m.Command(daemon, "--foreground", "--unlock", "--components=secrets"))
	Eventually(m.T, "the keyring", func() bool {
		return strings.Contains(m.Must("dbus-send", "--session", "--print-reply", "--dest=org.freedesktop.DBus", "/", "org.freedesktop.DBus.ListNames"), "org.freedesktop.secrets")
	})
}
