package remote

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/text"
)

// sshService runs the system's ssh, as git does, so that aliases, keys, agents and jump hosts all work.
type sshService struct {
	remote    *Remote
	direction Direction

	watchdog *watchdog
	process  *exec.Cmd
	stdin    io.WriteCloser
	stdout   *bufio.Reader
	stderr   tail
	asked    bool
}

// sshCommand returns the user's ssh with args, which never pass through a shell.
func (r *Remote) sshCommand(ctx context.Context, args ...string) *exec.Cmd {
	h := r.access.Host
	var command *exec.Cmd
	if line := cmp.Or(h.Getenv("GIT_SSH_COMMAND"), r.access.Config.Get("core.sshcommand")); line != "" {
		command = exec.CommandContext(ctx, findProgram("sh"), append([]string{"-c", line + ` "$@"`, "ssh"}, args...)...)
	} else {
		command = exec.CommandContext(ctx, cmp.Or(h.Getenv("GIT_SSH"), findProgram("ssh")), args...)
	}
	command.Env, command.WaitDelay = h.With("GIT_PROTOCOL="), time.Second
	if !h.Interactive {
		command.Env = append(command.Env, "SSH_ASKPASS_REQUIRE=never")
		detach(command)
	}
	return command
}

// findProgram also looks where cron's bare PATH may not.
func findProgram(name string) string {
	for _, candidate := range []string{name, "/usr/bin/" + name, "/bin/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	return name
}

func (r *Remote) sshDestination() []string {
	destination := r.Host
	if r.User != "" {
		destination = r.User + "@" + r.Host
	}
	if r.Port != "" {
		return []string{"-p", r.Port, destination}
	}
	return []string{destination}
}

// sshSetting asks OpenSSH what its configuration gives for this host. Other programs give "".
func (r *Remote) sshSetting(ctx context.Context, name string) string {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	settings, _ := r.sshCommand(ctx, append([]string{"-G"}, r.sshDestination()...)...).Output()
	_, rest, _ := strings.Cut("\n"+string(settings), "\n"+name+" ")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(value)
}

func (s *sshService) advertise(ctx context.Context) (_ io.Reader, err error) {
	r, access := s.remote, s.remote.access
	var args []string
	if checking := r.sshSetting(ctx, "stricthostkeychecking"); checking != "" {
		args = []string{"-o", "ConnectTimeout=" + strconv.Itoa(max(1, int(access.Timeout.Seconds())))}
		if checking == "false" { // would accept even a changed key
			args = append(args, "-o", "StrictHostKeyChecking=accept-new")
		}
		if !access.Host.Interactive {
			args = append(args, "-o", "BatchMode=yes")
		}
	}
	patience := access.Timeout + time.Second
	if access.Host.Interactive {
		patience = 10 * time.Minute // someone may be typing a passphrase
	}
	s.watchdog = newWatchdog(ctx, r.Host, patience)
	// Forges match the command against a pattern that wants the quotes.
	path := "'" + strings.ReplaceAll(r.Path, "'", `'\''`) + "'"
	process := r.sshCommand(s.watchdog.ctx, append(append(args, r.sshDestination()...), string(s.direction)+" "+path)...)
	process.Stderr = &s.stderr
	stdin, inErr := process.StdinPipe()
	stdout, outErr := process.StdoutPipe()
	err = cmp.Or(inErr, outErr)
	if err == nil {
		err = process.Start()
	}
	if err != nil {
		return nil, fault.Errorf("cannot run ssh: %w", err).Fix("install the OpenSSH client, or use an https:// remote")
	}
	context.AfterFunc(s.watchdog.ctx, func() { _, _ = stdin.Close(), stdout.Close() }) // a grandchild may hold the pipes
	s.process = process
	s.stdin = stdin
	s.stdout = bufio.NewReader(stdout)
	s.watchdog.limit = 3 * access.Timeout
	return s.watchdog.watch(s.stdout), nil
}

func (s *sshService) exchange(_ context.Context, body func() io.Reader, _ int64) (io.Reader, error) {
	s.asked = true
	// If the server hangs up early, its reply says why better than the write error.
	_, _ = io.Copy(s.stdin, s.watchdog.watch(body()))
	return s.watchdog.watch(s.stdout), nil
}

func (s *sshService) close() {
	if s.process != nil {
		if !s.asked {
			_, _ = io.WriteString(s.stdin, "0000") // the polite way to want nothing
		}
		_ = s.stdin.Close()
		s.watchdog.timer.Reset(2 * time.Second)
		_ = s.process.Wait()
		s.process = nil
	}
	s.watchdog.stop()
}

func (s *sshService) explain(err error) error {
	if cause := context.Cause(s.watchdog.ctx); cause != nil {
		return cause
	}
	s.close()
	r, said := s.remote, s.stderr.quoted()
	mentions := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(strings.ToLower(said+err.Error()), phrase) })
	}
	login := "ssh " + strings.Join(r.sshDestination(), " ")
	switch {
	case mentions("identification has changed"):
		return fault.Errorf("the host key of %s has changed", r.Host).
			Fix("if you know why, remove the old key with `ssh-keygen -R %s` and accept the new one with `%s`", text.ShellQuote(r.Host), login)
	case mentions("host key verification failed"):
		return fault.Errorf("the host key of %s is unknown", r.Host).Fix("run `%s` once, and check and accept its key into known_hosts", login)
	case mentions("permission denied (", "too many authentication"):
		return fault.Errorf("%s did not accept your SSH key%s", r.Host, said).
			Fix("add your public key there and test it with `%s`; unattended runs need a key without a passphrase", login)
	case mentions("not appear to be a git repository", "repository not found", "does not exist", "could not be found", "cannot find repository", "push to create"):
		return notFound(r.URL, said)
	case mentions("timed out", "could not resolve", "connection refused", "unreachable", "no route"):
		return fault.Errorf("cannot reach %s%s", r.Host, said).Fix("check the network and the host name; `%s` should connect", login)
	}
	failure := fault.Errorf("the SSH connection to %s failed: %w%s", r.Host, err, said).Fix("check that `%s` works and that git is installed there", login)
	if mentions("reset", "closed", "broken pipe") || errors.Is(err, io.ErrUnexpectedEOF) {
		return &transientError{error: failure}
	}
	return failure
}

func notFound(url, said string) error {
	return fault.Errorf("%w at %s, or you may not see it%s", ErrNotFound, url, said).
		Fix("check the URL, or create it with `openclaw ws init --remote %s --create`", text.ShellQuote(url))
}
