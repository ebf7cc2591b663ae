package remote

import (
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	token := strings.Repeat("t0", 12)
	for raw, want := range map[string]Address{
		"git@host:me/a.git":                   {Kind: SSH, URL: "git@host:me/a.git", User: "git", Host: "host", Path: "me/a.git"},
		"ssh://host:2222/~/a":                 {Kind: SSH, URL: "ssh://host:2222/~/a", Scheme: "ssh", Host: "host", Port: "2222", Path: "~/a"},
		"https://me:" + token + "@host/a.git": {Kind: HTTP, URL: "https://host/a.git", Scheme: "https", User: "me", Token: token, Host: "host", Path: "/a.git"},
		"https://" + token + "@host/a":        {Kind: HTTP, URL: "https://host/a", Scheme: "https", Token: token, Host: "host", Path: "/a"},
	} {
		if got, err := Parse(raw, "/home", "/dir"); got != want || err != nil {
			t.Errorf("%s: got %+v, %v", raw, got, err)
		}
	}
	for _, raw := range []string{"", "-oProxyCommand=x:y", "ssh://-x/y", "host:-x", "ext::sh -c x", "github.com/me/a", "ftp://host/a", "a\nb"} {
		if _, err := Parse(raw, "/home", "/dir"); err == nil {
			t.Errorf("%q was accepted", raw)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"git@host:a", "ssh://u@[::1]:22/a", "https://u:p@h/a", "file:///a", "~/a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		address, err := Parse(raw, "/home", "/dir")
		if err != nil {
			return
		}
		if words := (&Remote{Address: address}).sshDestination(); address.Kind == SSH && words[len(words)-1][0] == '-' {
			t.Fatal("it would pass for an option")
		}
		if again, _ := Parse(address.URL, "/home", "/dir"); again.Token != "" {
			t.Fatal("the URL that is stored still holds a token")
		}
	})
}
