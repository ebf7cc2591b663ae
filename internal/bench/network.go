package main

import (
	"fmt"
	"strings"
	"sync/atomic"

	"openclaw-ws/openclaw/internal/testkit"
)

// network repeats the main jobs over loopback HTTP and SSH, and counts the bytes sent.
func (b *bench) network() {
	source := b.seeded(2000)
	web := testkit.NewGitHTTP(b, false)
	ssh := testkit.NewSSHD(b)
	for _, transport := range []string{"HTTP", "SSH"} {
		ours, peers := b.sides(source)
		sent := map[*side]*atomic.Int64{}
		for i, s := range append(peers, ours) {
			var address string
			if transport == "HTTP" {
				address, sent[s] = testkit.Relay(b, strings.TrimPrefix(web.URL, "http://"))
				s.remote, s.url = fmt.Sprintf("%s/%d.git", web.Root, i), fmt.Sprintf("http://%s/%d.git", address, i)
				s.Setenv("OPENCLAW_WS_TOKEN=" + web.Token)
				if s.git != "" {
					s.url = strings.Replace(s.url, "//", "//me:"+web.Token+"@", 1)
				}
			} else {
				address, sent[s] = testkit.Relay(b, ssh.Address)
				s.url = "box:" + s.remote
				s.Setenv("GIT_SSH_COMMAND=" + ssh.Command(b, address, ""))
			}
		}
		heading(transport + ", 2000 seeded files")
		var traffic []string
		for _, job := range []struct {
			name    string
			prepare func(*side) func()
		}{{"First backup", (*side).first}, {"One edit, pushed", (*side).edit}, {"Migrate", (*side).clone}} {
			b.versus(job.name, ours, peers, after(func(s *side) { sent[s].Store(0) }, job.prepare))
			traffic = append(traffic, fmt.Sprintf("%s: %d against %d", strings.ToLower(job.name), sent[ours].Load(), sent[peers[0]].Load()))
		}
		fmt.Printf("\nBytes sent, against git's. %s.\n", strings.Join(traffic, "; "))
	}
}
