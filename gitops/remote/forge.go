package remote

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"openclaw-ws/openclaw/internal/fault"
)

const githubAPI = "https://api.github.com"

func isKnownForge(name string) bool {
	return slices.Contains([]string{"github.com", "gitlab.com", "codeberg.org", "bitbucket.org", "gitee.com", "gitea.com", "gitcode.com"}, strings.ToLower(name))
}

// newRepository is the request to create one. GitHub and Gitea read Private; GitLab the rest.
type newRepository struct {
	Name        string `json:"name"`
	Private     bool   `json:"private,omitempty"`
	Path        string `json:"path,omitempty"`
	Visibility  string `json:"visibility,omitempty"`
	NamespaceID int64  `json:"namespace_id,omitempty"`
}

// forgeReply has the fields that we read from any forge's answers.
type forgeReply struct {
	ID      int64           `json:"id"`
	Login   string          `json:"login"`
	Message json.RawMessage `json:"message"`
	Errors  json.RawMessage `json:"errors"`
	Error   string          `json:"error"`

	status int
	isJSON bool
}

func (r *Remote) createOnForge(ctx context.Context) error {
	if r.Kind == SSH {
		r = r.twin(ctx)
	}
	c, err := r.client()
	if err != nil {
		return err
	}
	owner, name := path.Split(strings.TrimSuffix(strings.Trim(r.Path, "/"), ".git"))
	owner = strings.TrimSuffix(owner, "/")
	if owner == "" {
		return fault.Errorf("%s names no owner", r.URL).Fix("write it as HOST/OWNER/REPO.git")
	}
	c.findCredential(ctx)
	if c.credential.Token == "" {
		return fault.Errorf("creating a repository on %s needs a token", r.Host).
			Fix("run `openclaw ws remote login %s`, or set OPENCLAW_WS_TOKEN", r.Origin())
	}
	if r.Host == "github.com" {
		return c.createUnderOwner(ctx, githubAPI, owner, name)
	}
	// Each kind of forge has its own API root. Gitea may be served below a path.
	below, user := path.Split("/" + owner)
	for _, api := range []string{r.Origin() + "/api/v4", r.Origin() + below + "api/v1", r.Origin() + "/api/v3"} {
		answer, err := c.callAPI(ctx, api+"/user", nil)
		switch {
		case err != nil:
			return err
		case !answer.isJSON || answer.status == http.StatusNotFound || answer.status == http.StatusGone:
		case strings.HasSuffix(api, "v4"):
			return c.createOnGitLab(ctx, api, owner, name)
		default:
			return c.createUnderOwner(ctx, api, user, name)
		}
	}
	return fault.Errorf("%s does not answer as GitHub, GitLab, Gitea or Forgejo", r.Host).
		Fix("create an empty private repository there yourself, then run this without --create")
}

// createUnderOwner speaks the API that GitHub, Gitea and Forgejo share.
func (c *webClient) createUnderOwner(ctx context.Context, api, owner, name string) error {
	user, err := c.callAPI(ctx, api+"/user", nil)
	if err := cmp.Or(err, c.apiRefusal(user)); err != nil {
		return err
	}
	endpoint := api + "/orgs/" + url.PathEscape(owner) + "/repos"
	if strings.EqualFold(user.Login, owner) {
		endpoint = api + "/user/repos"
	}
	created, err := c.callAPI(ctx, endpoint, &newRepository{Name: name, Private: true})
	return cmp.Or(err, c.apiRefusal(created))
}

func (c *webClient) createOnGitLab(ctx context.Context, api, owner, name string) error {
	namespace, err := c.callAPI(ctx, api+"/namespaces/"+url.PathEscape(owner), nil)
	if err := cmp.Or(err, c.apiRefusal(namespace)); err != nil {
		return err
	}
	created, err := c.callAPI(ctx, api+"/projects", &newRepository{Name: name, Path: name, Visibility: "private", NamespaceID: namespace.ID})
	return cmp.Or(err, c.apiRefusal(created))
}

// callAPI posts create, or gets if it is nil.
func (c *webClient) callAPI(ctx context.Context, url string, create *newRepository) (answer forgeReply, err error) {
	r := request{method: http.MethodGet, url: url, header: http.Header{"Content-Type": {"application/json"}}}
	if create != nil {
		body, err := json.Marshal(create)
		if err != nil {
			return answer, err
		}
		r.method = http.MethodPost
		r.size = int64(len(body))
		r.body = func() io.Reader { return bytes.NewReader(body) }
	}
	reply, err := c.send(ctx, r)
	if err != nil {
		return answer, err
	}
	defer reply.close()
	answer.status, answer.isJSON = reply.StatusCode, json.NewDecoder(io.LimitReader(reply.body, 1<<20)).Decode(&answer) == nil
	return answer, nil
}

func (c *webClient) apiRefusal(answer forgeReply) error {
	if answer.status/100 == 2 {
		return nil
	}
	said := strings.TrimSpace(strings.ReplaceAll(string(answer.Message)+" "+string(answer.Errors)+" "+answer.Error, c.credential.Token, "***"))
	remedy := "check the owner's name, and use a token that may create repositories " +
		"(GitHub: repo; GitLab: api; Gitea: write:user, write:repository, write:organization)"
	if strings.Contains(said, "already") {
		remedy = "it exists but your credentials cannot see it: give them access, or choose another name"
	}
	return fault.Errorf("%s did not create the repository (HTTP %d): %w", c.remote.Host, answer.status, errors.New(said)).Fix("%s", remedy)
}
