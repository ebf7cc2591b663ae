// Package remote talks to the other repository: a folder, or a server over HTTP or SSH.
package remote

import (
	"context"
	"errors"
	"time"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/host"
)

// ErrNotFound means that there is no repository at the URL.
var ErrNotFound = errors.New("no repository")

// Credential signs in to an HTTP remote.
type Credential struct {
	User  string `json:"user,omitempty"`
	Token string `json:"token"`
}

// Access is what this machine brings to a connection.
type Access struct {
	Host    host.Host
	Dir     string // the workspace, from which a relative path is taken
	Config  gitops.Config
	Stored  func(origin string) Credential // what `ws remote login` saved
	Timeout time.Duration                  // for a first answer; a transfer may stall three times as long
}

// Direction is what a session is opened for.
type Direction string

// The directions, named for the server commands that serve them.
const (
	ForPush  Direction = "git-receive-pack"
	ForFetch Direction = "git-upload-pack"
)

// Session is one push or one fetch.
type Session interface {
	// Refs lists the remote's refs when the session began.
	Refs() gitops.Refs
	// Head is the ref that the remote's HEAD names, if it says.
	Head() string
	// Push sends commits and returns nil only once the remote has confirmed every update.
	Push(ctx context.Context, from *gitops.Repo, commits []*gitops.Commit, updates []gitops.Update) error
	// Fetch stores what wants reach and haves do not.
	Fetch(ctx context.Context, into *gitops.Repo, wants, haves []gitops.Hash) error
	// Folder returns the repository of a path remote, or nil.
	Folder() *gitops.Repo
	Close()
}

// Remote is a URL together with the means to reach it.
type Remote struct {
	Address
	access Access
	web    *webClient
}

// New resolves a URL under the user's git configuration.
func New(url string, access Access) (*Remote, error) {
	address, err := Parse(rewrite(url, access.Config), access.Host.Home, access.Dir)
	return &Remote{Address: address, access: access}, err
}

const (
	attempts       = 3
	firstBackoff   = 500 * time.Millisecond
	longestBackoff = time.Minute // a longer Retry-After is left to the next run
)

// transientError is a failure that may pass by itself.
type transientError struct {
	error
	after time.Duration // what the server asked for
}

func (e *transientError) Unwrap() error { return e.error }

// With runs use in a new session, and tries again after a transient failure.
func (r *Remote) With(ctx context.Context, direction Direction, use func(Session) error) error {
	return retry(ctx, func() error {
		session, err := r.connect(ctx, direction)
		if err != nil {
			return err
		}
		defer session.Close()
		return use(session)
	})
}

func retry(ctx context.Context, try func() error) error {
	backoff := firstBackoff
	for attempt := 1; ; attempt++ {
		err := try()
		transient, ok := errors.AsType[*transientError](err)
		if !ok || attempt == attempts || transient.after > longestBackoff {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(max(backoff, transient.after)):
			backoff *= 2
		}
	}
}

func (r *Remote) connect(ctx context.Context, direction Direction) (Session, error) {
	switch r.Kind {
	case HTTP:
		client, err := r.client()
		if err != nil {
			return nil, err
		}
		return handshake(ctx, &httpService{client: client, direction: direction})
	case SSH:
		return handshake(ctx, &sshService{remote: r, direction: direction})
	}
	return openFolder(r.Path)
}

// Create makes the repository: a bare one for a path, a private one on a forge.
func (r *Remote) Create(ctx context.Context, branch string) error {
	if r.Kind == Path {
		return createFolder(r.Path, branch)
	}
	return r.createOnForge(ctx)
}
