// Command bench times the program against its peers, as whole processes that take turns, and prints Markdown.
//
//	go run ./internal/bench [-files 300,10000] [-real DIR] [-gits git,/other/git] [jobs|network|scanner|history]...
package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"openclaw-ws/openclaw/internal/testkit"
)

var (
	sizes   = flag.String("files", "300,10000", "the numbers of files in the seeded workspaces")
	realDir = flag.String("real", "", "a folder of real files to measure too")
	gits    = flag.String("gits", "git", "the git programs to race; the fastest counts")
	rounds  = flag.Int("rounds", 7, "how often each is timed; the median counts")
	commits = flag.Int("commits", 10000, "the length of the history")
)

// bench stands in for a test, so that the test kit can be used.
type bench struct {
	binary   string
	cleanups []func()
}

func (b *bench) Helper()                           {}
func (b *bench) Cleanup(f func())                  { b.cleanups = append(b.cleanups, f) }
func (b *bench) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
func (b *bench) Skipf(format string, args ...any)  { b.Fatalf(format, args...) }

func (b *bench) TempDir() string {
	dir, err := os.MkdirTemp("", "openclaw-bench")
	testkit.Check(b, err)
	b.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// scoped runs work, and then cleans up after it.
func (b *bench) scoped(work func()) {
	outer := len(b.cleanups)
	defer func() {
		for _, cleanup := range slices.Backward(b.cleanups[outer:]) {
			cleanup()
		}
		b.cleanups = b.cleanups[:outer]
	}()
	work()
}

func (b *bench) machine() *testkit.Machine { return testkit.NewMachine(b, b.binary) }

func main() {
	flag.Parse()
	parts, b := flag.Args(), new(bench)
	if len(parts) == 0 {
		parts = []string{"jobs"}
	}
	b.scoped(func() {
		var err error
		b.binary, err = testkit.Build(b.TempDir())
		testkit.Check(b, err)
		for _, part := range parts {
			run, known := map[string]func(){"jobs": b.allJobs, "network": b.network, "scanner": b.scanner, "history": b.history}[part]
			if !known {
				b.Fatalf("there is no part %q", part)
			}
			b.scoped(run)
		}
	})
}

func (b *bench) allJobs() {
	for field := range strings.FieldsFuncSeq(*sizes, func(r rune) bool { return r == ',' }) {
		files, err := strconv.Atoi(field)
		testkit.Check(b, err)
		b.scoped(func() { b.jobs(field+" seeded files", b.seeded(files)) })
	}
	if *realDir != "" {
		b.jobs("Real files", *realDir)
	}
}

func (b *bench) seeded(files int) string {
	dir := b.TempDir()
	testkit.Generate(b, dir, files, max(2_000_000, int64(files)*6000), uint64(files))
	return dir
}

// contender prepares one run, untimed, and returns the part to time.
type contender func() func()

// race times the contenders in turn, and returns each one's median.
func race(b *bench, contenders ...contender) []time.Duration {
	times := make([][]time.Duration, len(contenders))
	for range *rounds {
		for i, prepare := range contenders {
			run := prepare()
			b.machine().Must("sync") // or one's fsync would pay for what the other left unwritten
			start := time.Now()
			run()
			times[i] = append(times[i], time.Since(start))
		}
	}
	medians := make([]time.Duration, len(times))
	for i := range times {
		slices.Sort(times[i])
		medians[i] = times[i][len(times[i])/2]
	}
	return medians
}

func heading(title string) {
	fmt.Printf("\n### %s\n\n| Job | openclaw | Peer | Times as fast | |\n|---|--:|--:|--:|---|\n", title)
}

// row races ours against the peers, and prints it beside the fastest of them.
func (b *bench) row(job string, ours contender, peers ...contender) {
	times := race(b, append([]contender{ours}, peers...)...)
	if len(peers) == 0 {
		fmt.Printf("| %s | %s | | | |\n", job, milliseconds(times[0]))
		return
	}
	peer := slices.Min(times[1:])
	ratio := float64(peer) / float64(times[0])
	fmt.Printf("| %s | %s | %s | %.1f | %s |\n", job, milliseconds(times[0]), milliseconds(peer), ratio, strings.Repeat("█", min(20, int(ratio+0.5))))
}

func milliseconds(d time.Duration) string {
	if d < 100*time.Millisecond {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%d ms", d.Milliseconds())
}
