package remote

import (
	"net"
	"net/url"
	"path/filepath"
	"strings"
	"unicode"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/host"
)

// Kind is how a remote is reached.
type Kind int

// The kinds of remote.
const (
	Path Kind = iota
	HTTP
	SSH
)

// Address is a parsed remote URL.
type Address struct {
	Kind       Kind
	URL        string // safe to show and store: it has no token
	Scheme     string
	User       string
	Token      string // if one was pasted into the URL
	Host, Port string
	Path       string
}

// Parse reads a URL as git does. A relative path is taken from dir.
func Parse(raw, home, dir string) (Address, error) {
	raw = strings.TrimSpace(raw)
	address, problem := parse(raw, home, dir)
	if raw == "" || strings.ContainsFunc(raw, unicode.IsControl) {
		problem = "it is empty or holds a control character"
	}
	if address.Kind == SSH && !address.hasPlainNames() {
		problem = "its user, host or path is not a plain name"
	}
	if problem != "" {
		// The URL is not repeated: it may hold a token.
		return Address{}, fault.Errorf("the remote URL is not usable: %s", problem).
			Fix("write it as https://HOST/OWNER/REPO.git, git@HOST:OWNER/REPO.git or the path of a folder")
	}
	return address, nil
}

func parse(raw, home, dir string) (address Address, problem string) {
	scheme, rest, hasScheme := strings.Cut(raw, "://")
	switch scheme = strings.ToLower(scheme); {
	case !hasScheme:
		return parseBare(raw, home, dir)
	case scheme == "file":
		if unescaped, err := url.PathUnescape(rest); err == nil {
			rest = unescaped
		}
		rest = strings.TrimPrefix(rest, "localhost")
		if len(rest) > 1 && filepath.VolumeName(rest[1:]) != "" {
			rest = rest[1:]
		}
		return Address{Kind: Path, URL: raw, Path: filepath.Clean(rest)}, problemIf(!filepath.IsAbs(rest), "a file:// URL needs an absolute path")
	case scheme == "http" || scheme == "https":
		address.Kind = HTTP
	case scheme == "ssh" || scheme == "git+ssh" || scheme == "ssh+git":
		address.Kind = SSH
	default:
		return address, "only https, http, ssh and file are supported"
	}
	parsed, err := url.Parse(raw)
	if err != nil || parsed.Hostname() == "" || parsed.RawQuery != "" {
		return Address{}, "it is malformed"
	}
	address.Scheme = scheme
	address.Host = strings.ToLower(parsed.Hostname())
	address.Port = parsed.Port()
	address.Path = parsed.Path
	address.User = parsed.User.Username()
	address.Token, _ = parsed.User.Password()
	if address.Kind == SSH {
		address.URL = raw
		if strings.HasPrefix(address.Path, "/~") {
			address.Path = address.Path[1:]
		}
		return address, problemIf(address.Token != "", "ssh takes no password in a URL")
	}
	// Forges also take the token in the user's place.
	isLoneToken := address.Token == "" && len(address.User) >= 20 && !strings.Contains(address.User, "@")
	if isLoneToken || address.Token == "x-oauth-basic" {
		address.User, address.Token = "", address.User
	}
	if address.Token != "" {
		parsed.User = nil
	}
	address.URL = strings.TrimRight(parsed.String(), "/")
	return address, ""
}

func problemIf(condition bool, problem string) string {
	if condition {
		return problem
	}
	return ""
}

// parseBare reads user@host:path, or else a path.
func parseBare(raw, home, dir string) (Address, string) {
	colon := strings.Index(raw, "]:") + 1
	if colon == 0 {
		colon = strings.Index(raw, ":")
	}
	if colon > 0 && !strings.Contains(raw[:colon], "/") && filepath.VolumeName(raw) == "" {
		address := Address{Kind: SSH, URL: raw, Host: raw[:colon], Path: raw[colon+1:]}
		if at := strings.LastIndex(address.Host, "@"); at >= 0 {
			address.User, address.Host = address.Host[:at], address.Host[at+1:]
		}
		address.Host = strings.Trim(address.Host, "[]")
		return address, problemIf(strings.HasPrefix(address.Path, ":"), "remote helpers are not supported")
	}
	first, _, nested := strings.Cut(raw, "/")
	if nested && isKnownForge(first) {
		return Address{}, "it names a forge but lacks https://"
	}
	if !filepath.IsAbs(raw) && !strings.HasPrefix(raw, "~") {
		if strings.HasPrefix(raw, "-") {
			return Address{}, "it starts with a dash"
		}
		raw = filepath.Join(dir, raw)
	}
	path := host.Expand(home, raw)
	return Address{Kind: Path, URL: path, Path: path}, ""
}

// Origin is the scheme, host and port that an HTTP token belongs to.
func (a Address) Origin() string { return origin(a.Scheme, a.Host, a.Port) }

func origin(scheme, name, port string) string {
	switch scheme + ":" + port {
	case scheme + ":", "https:443", "http:80":
		return scheme + "://" + strings.TrimSuffix(net.JoinHostPort(strings.ToLower(name), ""), ":")
	}
	return scheme + "://" + net.JoinHostPort(strings.ToLower(name), port)
}

func isLoopback(name string) bool { return name == "localhost" || net.ParseIP(name).IsLoopback() }

// rewrite applies the longest matching url.BASE.pushInsteadOf, or else insteadOf.
func rewrite(raw string, config gitops.Config) string {
	for _, name := range []string{"pushinsteadof", "insteadof"} {
		var best gitops.Setting
		for _, s := range config {
			if s.Section == "url" && s.Name == name && strings.HasPrefix(raw, s.Value) && len(s.Value) > len(best.Value) {
				best = s
			}
		}
		if best.Value != "" {
			return best.Subsection + raw[len(best.Value):]
		}
	}
	return raw
}

// hasPlainNames reports whether no part could pass for an option of ssh or of the command it runs, or reach a ProxyCommand's shell.
func (a Address) hasPlainNames() bool {
	isOption := strings.HasPrefix(a.Host, "-") || strings.HasPrefix(a.User, "-") || strings.HasPrefix(a.Path, "-")
	hasShellSyntax := strings.ContainsAny(a.User+a.Host, " '\"`$\\;&|<>(){}")
	return a.Host != "" && a.Path != "" && !isOption && !hasShellSyntax
}
