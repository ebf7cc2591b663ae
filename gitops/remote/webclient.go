package remote

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/net/http/httpproxy"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/host"
)

// webClient makes the requests for one remote, under git's http.* settings.
type webClient struct {
	remote     *Remote
	base       string // the URL without a user
	transport  *http.Transport
	credential Credential
	searched   bool // the slow sources of credentials have been tried
}

type request struct {
	method, url string
	header      http.Header
	body        func() io.Reader
	size        int64
	anonymous   bool
}

type reply struct {
	*http.Response
	body     io.Reader
	watchdog *watchdog
}

func (r *reply) close() {
	_ = r.Body.Close()
	r.watchdog.stop()
}

// httpSettings returns the values of http.NAME, then those of http.URL.NAME for this remote.
func (r *Remote) httpSettings(name string) []string {
	var general, specific []string
	for _, s := range r.access.Config {
		if s.Section != "http" || s.Name != name {
			continue
		}
		if s.Subsection == "" {
			general = append(general, s.Value)
		} else if strings.HasPrefix(r.Origin()+r.Path+"/", strings.TrimSuffix(s.Subsection, "/")+"/") {
			specific = append(specific, s.Value)
		}
	}
	return append(general, specific...)
}

func (r *Remote) httpSetting(variable, name string) string {
	values := append([]string{""}, r.httpSettings(name)...)
	return cmp.Or(r.access.Host.Getenv(variable), values[len(values)-1])
}

func (r *Remote) client() (*webClient, error) {
	if r.web != nil {
		return r.web, nil
	}
	config, err := r.tlsConfig()
	if err != nil {
		return nil, err
	}
	env := func(name string) string {
		return cmp.Or(r.access.Host.Getenv(name), r.access.Host.Getenv(strings.ToUpper(name)))
	}
	configured := r.httpSetting("", "proxy")
	proxy := (&httpproxy.Config{
		HTTPProxy:  cmp.Or(configured, env("http_proxy"), env("all_proxy")),
		HTTPSProxy: cmp.Or(configured, env("https_proxy"), env("all_proxy")),
		NoProxy:    env("no_proxy"),
	}).ProxyFunc()
	r.web = &webClient{
		remote:     r,
		base:       r.Origin() + strings.TrimRight((&url.URL{Path: r.Path}).EscapedPath(), "/"),
		credential: Credential{r.User, cmp.Or(r.Token, strings.TrimSpace(r.access.Host.Getenv("OPENCLAW_WS_TOKEN")))},
		transport: &http.Transport{
			Proxy:           func(request *http.Request) (*url.URL, error) { return proxy(request.URL) },
			TLSClientConfig: config,
			WriteBufferSize: 64 << 10,
		},
	}
	return r.web, nil
}

func (r *Remote) tlsConfig() (*tls.Config, error) {
	h := r.access.Host
	config := &tls.Config{
		InsecureSkipVerify: h.Getenv("GIT_SSL_NO_VERIFY") != "" || !gitops.ParseBool(r.httpSetting("", "sslverify"), true), // the user's own git setting
	}
	if bundle := r.httpSetting("GIT_SSL_CAINFO", "sslcainfo"); bundle != "" && r.Scheme == "https" {
		data, err := os.ReadFile(host.Expand(h.Home, bundle))
		config.RootCAs = x509.NewCertPool()
		if err != nil || !config.RootCAs.AppendCertsFromPEM(data) {
			return nil, fault.Errorf("no certificate can be read from %s", bundle).Fix("point http.sslCAInfo or GIT_SSL_CAINFO at a PEM file")
		}
	}
	if cert := r.httpSetting("GIT_SSL_CERT", "sslcert"); cert != "" {
		pair, err := tls.LoadX509KeyPair(host.Expand(h.Home, cert), host.Expand(h.Home, cmp.Or(r.httpSetting("GIT_SSL_KEY", "sslkey"), cert)))
		if err != nil {
			return nil, fault.Errorf("cannot load the client certificate: %w", err).Fix("check http.sslCert and http.sslKey")
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// mayAuthenticate reports whether the token may go to target.
func (c *webClient) mayAuthenticate(target *url.URL) bool {
	own := origin(target.Scheme, target.Hostname(), target.Port())
	isGitHubAPI := c.remote.Origin() == "https://github.com" && own == githubAPI
	isPrivate := target.Scheme == "https" || isLoopback(target.Hostname())
	return isPrivate && (own == c.remote.Origin() || isGitHubAPI)
}

// roundTripper adds credentials hop by hop, so that a redirect cannot carry them elsewhere.
type roundTripper struct {
	*webClient
	anonymous bool
}

func (t roundTripper) RoundTrip(r *http.Request) (*http.Response, error) {
	if t.remote.Scheme == "https" && r.URL.Scheme != "https" {
		return nil, errors.New("refusing a redirect from https to plain http")
	}
	if !t.anonymous && t.mayAuthenticate(r.URL) {
		r = r.Clone(r.Context())
		if token := t.credential.Token; token != "" && !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
			r.SetBasicAuth(cmp.Or(t.credential.User, "x-access-token"), token)
		} else if token != "" {
			r.Header.Set("Authorization", "Bearer "+token) // what every forge's API takes
		}
		for _, header := range t.remote.httpSettings("extraheader") {
			if name, value, ok := strings.Cut(header, ":"); ok {
				r.Header.Set(name, strings.TrimSpace(value))
			}
		}
	}
	return t.transport.RoundTrip(r)
}

func (c *webClient) send(ctx context.Context, r request) (*reply, error) {
	patience := c.remote.access.Timeout
	if r.body != nil {
		patience *= 3
	}
	dog := newWatchdog(ctx, c.remote.Host, patience)
	outgoing, err := http.NewRequestWithContext(dog.ctx, r.method, r.url, nil)
	if err != nil {
		dog.stop()
		return nil, err
	}
	if r.body != nil {
		outgoing.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(dog.watch(r.body())), nil }
		outgoing.Body, _ = outgoing.GetBody()
		outgoing.ContentLength = r.size
	}
	maps.Copy(outgoing.Header, r.header)
	outgoing.Header.Set("User-Agent", "git/openclaw-ws") // some forges serve git only to this prefix
	client := http.Client{Transport: roundTripper{c, r.anonymous}}
	response, err := client.Do(outgoing) //nolint:bodyclose // reply.close does
	if err != nil {
		defer dog.stop()
		return nil, c.failure(dog, err)
	}
	return &reply{response, dog.watch(response.Body), dog}, nil
}

// signedIn sends r, and once more with a stored credential if the server asks for one.
func (c *webClient) signedIn(ctx context.Context, r request) (*reply, error) {
	answer, err := c.send(ctx, r)
	if err != nil || !slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound}, answer.StatusCode) {
		return answer, err
	}
	if !c.findCredential(ctx) {
		return answer, nil
	}
	answer.close()
	return c.send(ctx, r)
}

// failure explains a request that got no whole answer.
func (c *webClient) failure(dog *watchdog, err error) error {
	if cause := context.Cause(dog.ctx); cause != nil {
		return cause
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fault.Errorf("the certificate of %s is not trusted: %w", c.remote.Host, err).
			Fix("if it has its own authority, name that with `git config --global http.sslCAInfo FILE`")
	}
	failure := fault.Errorf("the connection to %s failed: %w", c.remote.Host, err).Fix("check the network and any proxy; the next backup tries again")
	dns, isDNS := errors.AsType[*net.DNSError](err)
	isUnknownHost := isDNS && dns.IsNotFound
	if isUnknownHost || errors.Is(err, syscall.ECONNREFUSED) {
		return failure
	}
	return &transientError{error: failure}
}
