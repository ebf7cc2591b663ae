package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/text"
)

// httpService is git's smart HTTP protocol.
type httpService struct {
	client    *webClient
	direction Direction
	base      string // after redirects
	reply     *reply
}

func advertisementURL(base string, direction Direction) string {
	return base + "/info/refs?service=" + string(direction)
}

func isAdvertisement(r *reply, direction Direction) bool {
	return r.StatusCode == http.StatusOK && strings.HasPrefix(r.Header.Get("Content-Type"), "application/x-"+string(direction))
}

func (s *httpService) advertise(ctx context.Context) (_ io.Reader, err error) {
	c := s.client
	if s.reply, err = c.signedIn(ctx, request{method: http.MethodGet, url: advertisementURL(c.base, s.direction)}); err != nil {
		return nil, err
	}
	if s.reply.StatusCode != http.StatusOK {
		return nil, c.refusal(s.reply)
	} else if !isAdvertisement(s.reply, s.direction) {
		return nil, fault.Errorf("%s answers, but not as a git server", c.remote.URL).Fix("use the repository's clone URL")
	}
	s.base, _, _ = strings.Cut(s.reply.Request.URL.String(), "/info/refs")
	return s.reply.body, nil
}

func (s *httpService) exchange(ctx context.Context, body func() io.Reader, size int64) (_ io.Reader, err error) {
	s.close()
	s.reply, err = s.client.signedIn(ctx, request{
		method: http.MethodPost, url: s.base + "/" + string(s.direction), body: body, size: size,
		header: http.Header{
			"Content-Type": {"application/x-" + string(s.direction) + "-request"},
			"Accept":       {"application/x-" + string(s.direction) + "-result"},
		},
	})
	if err != nil {
		return nil, err
	} else if s.reply.StatusCode != http.StatusOK {
		return nil, s.client.refusal(s.reply)
	}
	return s.reply.body, nil
}

func (s *httpService) explain(err error) error { return s.client.failure(s.reply.watchdog, err) }

func (s *httpService) close() {
	if s.reply != nil {
		s.reply.close()
	}
}

// refusal explains an HTTP status.
func (c *webClient) refusal(r *reply) error {
	var said tail
	if !strings.Contains(r.Header.Get("Content-Type"), "html") {
		_, _ = io.Copy(&said, io.LimitReader(r.body, 1000))
	}
	detail, host := said.quoted(), c.remote.Host
	if c.credential.Token != "" {
		detail = strings.ReplaceAll(detail, c.credential.Token, "***")
	}
	login := "save a token that may read and write the repository with `openclaw ws remote login " + text.ShellQuote(c.remote.Origin()) + "`, or set OPENCLAW_WS_TOKEN"
	switch code := r.StatusCode; {
	case code == http.StatusUnauthorized && !c.mayAuthenticate(r.Request.URL):
		return fault.Errorf("%s wants a token, which is sent only to the remote's own host, and over plain http only to loopback", r.Request.URL.Host).
			Fix("give the repository's present https:// URL to `openclaw ws remote set`")
	case code == http.StatusUnauthorized && c.credential.Token == "":
		return fault.Errorf("%s wants a token, and there is none", host).Fix("%s", login)
	case code == http.StatusUnauthorized:
		return fault.Errorf("%s did not accept the token (authentication failed)%s", host, detail).Fix("%s", login)
	case code == http.StatusNotFound, code == http.StatusForbidden && strings.Contains(detail, "Push to create"):
		return notFound(c.remote.URL, "")
	case code == http.StatusTooManyRequests, code == http.StatusRequestTimeout, code >= 500, r.Header.Get("Retry-After") != "":
		err := fault.Errorf("%s answered %s%s", host, r.Status, detail).Fix("the server is in trouble or busy; the next backup tries again")
		return &transientError{err, retryAfter(r.Header.Get("Retry-After"))}
	case code == http.StatusForbidden:
		return fault.Errorf("%s denied access%s", host, detail).Fix("%s", login)
	}
	return fault.Errorf("%s answered %s%s", host, r.Status, detail).Fix("check the URL, and the limits of the server and any proxy before it")
}

func retryAfter(header string) time.Duration {
	if when, err := http.ParseTime(header); err == nil {
		return time.Until(when)
	}
	seconds, _ := strconv.ParseInt(header, 10, 32)
	return time.Duration(seconds) * time.Second
}

// ErrUndecided means that it could not be told whether an SSH remote is public.
var ErrUndecided = errors.New("could not check that the remote is private")

// IsPublic reports whether the repository can be read without credentials. For SSH it asks
// the HTTPS twin on a well-known forge; other SSH hosts and folders count as private.
func (r *Remote) IsPublic(ctx context.Context) (public bool, err error) {
	switch r.Kind {
	case SSH:
		twin := r.twin(ctx)
		if !isKnownForge(twin.Host) {
			return false, nil
		}
		if public, err = twin.askAnonymously(ctx); err != nil {
			return false, fmt.Errorf("%w: %w", ErrUndecided, err)
		}
	case HTTP:
		err = retry(ctx, func() error {
			public, err = r.askAnonymously(ctx)
			return err
		})
	}
	return public, err
}

func (r *Remote) askAnonymously(ctx context.Context) (bool, error) {
	c, err := r.client()
	if err != nil {
		return false, err
	}
	reply, err := c.send(ctx, request{method: http.MethodGet, url: advertisementURL(c.base, ForFetch), anonymous: true})
	if err != nil {
		return false, err
	}
	defer reply.close()
	if reply.StatusCode >= 500 || reply.StatusCode == http.StatusTooManyRequests {
		return false, c.refusal(reply)
	}
	return isAdvertisement(reply, ForFetch), nil
}

// twin returns the HTTPS address of an SSH remote.
func (r *Remote) twin(ctx context.Context) *Remote {
	name := strings.ToLower(cmp.Or(r.sshSetting(ctx, "hostname"), r.Host))
	if isKnownForge(r.Host) {
		name = strings.ToLower(r.Host)
	}
	name = strings.TrimPrefix(strings.TrimPrefix(name, "ssh."), "altssh.") // the forges' port 443 hosts
	path := "/" + strings.TrimPrefix(r.Path, "/")
	address := Address{Kind: HTTP, Scheme: "https", Host: name, Path: path, URL: origin("https", name, "") + path}
	return &Remote{Address: address, access: r.access}
}
