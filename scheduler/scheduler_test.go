package scheduler

import (
	"context"
	"encoding/xml"
	"errors"
	"io"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"openclaw-ws/openclaw/internal/text"
)

// rig is a daemon on a fake clock.
type rig struct {
	*Daemon
	clock  time.Time
	lock   sync.Mutex
	runs   []string
	events []string
	fail   error
}

func newRig(t *testing.T, typed, start string) *rig {
	t.Helper()
	spec, err := ParseSpec(typed)
	r := new(rig)
	if r.clock, _ = time.Parse(time.RFC3339, start); err != nil {
		t.Fatal(err)
	}
	r.Daemon = &Daemon{Spec: spec, Dir: t.TempDir(), Log: slog.New(slog.DiscardHandler), now: func() time.Time { return r.clock },
		AllGood: func(context.Context) error { return nil },
		Alert: func(_ context.Context, event Event) error {
			r.lock.Lock()
			defer r.lock.Unlock()
			r.events = append(r.events, event.Event)
			return nil
		},
		Tasks: func() []Task {
			return []Task{{"main", func(context.Context) error {
				r.runs = append(r.runs, r.clock.In(spec.zone).Format("02 15:04 MST"))
				return r.fail
			}}}
		},
	}
	r.load()
	return r
}

// pass lets time go by with the machine awake.
func (r *rig) pass(span, step time.Duration) {
	for end := r.clock.Add(span); r.clock.Before(end); r.clock = r.clock.Add(step) {
		r.catchUp(context.Background())
		r.running.Wait()
	}
}

func (r *rig) ran(t *testing.T, want ...string) {
	t.Helper()
	if !slices.Equal(r.runs, want) {
		t.Fatalf("it ran at %q, want %q", r.runs, want)
	}
}

func TestSleepRebootAndClockSetBack(t *testing.T) {
	r := newRig(t, "CRON_TZ=UTC 0 3 * * *", "2026-02-01T22:00:00Z")
	r.pass(time.Hour, time.Minute)
	r.clock = r.clock.Add(57*time.Hour + 7*time.Minute) // three slots are missed
	r.pass(time.Hour, time.Minute)
	r.load()
	r.pass(time.Hour, time.Minute)
	r.clock = r.clock.AddDate(0, 0, -20)
	r.pass(20*time.Hour, time.Minute)
	r.ran(t, "01 22:00 UTC", "04 08:07 UTC", "15 10:07 UTC", "16 03:00 UTC")
}

func TestDaylightSaving(t *testing.T) {
	spring := newRig(t, "CRON_TZ=America/New_York 30 2 * * *", "2026-03-07T17:00:00Z")
	spring.pass(48*time.Hour, time.Minute)
	spring.ran(t, "07 12:00 EST", "08 03:30 EDT", "09 02:30 EDT")

	autumn := newRig(t, "CRON_TZ=America/New_York 30 1 * * *", "2026-10-31T16:00:00Z")
	autumn.pass(48*time.Hour, time.Minute)
	autumn.ran(t, "31 12:00 EDT", "01 01:30 EDT", "02 01:30 EST")

	hourly := newRig(t, "CRON_TZ=America/New_York hourly", "2026-11-01T04:30:00Z")
	hourly.pass(3*time.Hour, time.Minute)
	hourly.ran(t, "01 00:30 EDT", "01 01:00 EDT", "01 01:00 EST", "01 02:00 EST")
}

func TestBackoffAndOneAlert(t *testing.T) {
	r := newRig(t, "CRON_TZ=UTC daily", "2026-02-01T12:00:00Z")
	r.fail = errors.New("the remote is away")
	r.pass(6*time.Minute, time.Second)
	r.fail = nil
	r.pass(time.Hour, time.Second)
	r.ran(t, "01 12:00 UTC", "01 12:00 UTC", "01 12:00 UTC", "01 12:01 UTC", "01 12:02 UTC", "01 12:05 UTC", "01 12:10 UTC")
	if !slices.Equal(r.events, []string{"problem", "recovered"}) {
		t.Fatalf("the alerts were %q", r.events)
	}
}

func TestPanicAndHangStopNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "1m", "2026-02-01T12:00:00Z")
		var hangs, works atomic.Int32
		r.Tasks = func() []Task {
			return []Task{
				{"hangs", func(ctx context.Context) error { hangs.Add(1); <-ctx.Done(); return nil }},
				{"panics", func(context.Context) error { panic("boom") }},
				{"works", func(context.Context) error { works.Add(1); return nil }},
			}
		}
		ctx, stop := context.WithTimeout(t.Context(), 4*time.Minute+30*time.Second)
		defer stop()
		if err := r.Run(ctx); err != nil {
			t.Fatal(err)
		}
		if hangs.Load() != 1 || works.Load() != 5 || !strings.Contains(r.state.Tasks["panics"].Problem, "boom") {
			t.Fatalf("%d hung and %d worked; state: %v", hangs.Load(), works.Load(), r.state.Tasks)
		}
	})
}

func TestDoesNotGrow(t *testing.T) {
	r := newRig(t, "1s", "2026-02-01T12:00:00Z")
	r.Log = NewLog(t.TempDir(), io.Discard)
	heap := func(runs time.Duration) int {
		r.pass(runs*time.Second, time.Second)
		r.runs = nil
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	if before, after := heap(100), heap(10_000); after > before+100_000 {
		t.Fatalf("the heap grew from %d to %d bytes", before, after)
	}
}

func TestSpecs(t *testing.T) {
	friday := time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)
	for typed, want := range map[string]string{
		"0 0 * * *": "Sat 00:00", "0 0 * * 7": "Sun 00:00", "0 0 * * 5-7/2": "Sun 00:00", "０　９ * * MON": "Mon 09:00", "Daily": "Sat 00:00", "*/20 * * * *": "Fri 12:20",
	} {
		if spec, err := ParseSpec("CRON_TZ=UTC " + typed); err != nil || spec.Next(friday).UTC().Format("Mon 15:04") != want {
			t.Errorf("%q: %v", typed, err)
		}
	}
	for _, typed := range []string{"", "0 0 31 2 *", "CRON_TZ=UTC", "CRON_TZ=Mars/Base daily", "@every -5m", "-5m", "999ms", "61 * * * *", "* * * * * *"} {
		if _, err := ParseSpec(typed); err == nil {
			t.Errorf("%q was accepted", typed)
		}
	}
}

func FuzzSpec(f *testing.F) {
	for _, seed := range []string{"CRON_TZ=Asia/Shanghai 0 3 * * 1-7", "15m", "*/5 1,2 29 2 *"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		if spec, err := ParseSpec(typed); err == nil && !spec.Next(time.Now()).After(time.Now()) {
			t.Fatal("the next run is not in the future")
		}
	})
}

var awkward = Service{Name: "openclaw-ws", Command: []string{`C:\100% 我的 <&>\openclaw`, "ws", `0 3 * * *`, `say "$x"\`}, Env: []string{"A=1 & \"2\"\n[Service]"}}

func TestSystemdQuoting(t *testing.T) {
	unit, err := systemd{awkward}.render()
	for _, want := range []string{`-- "C:\\100%% 我的 <&>\\openclaw" "ws" "0 3 * * *" "say \"$$x\"\\"` + "\n", `Environment="A=1 & \"2\"\n[Service]"`, "WantedBy=default.target"} {
		if err != nil || !strings.Contains(string(unit), want) {
			t.Errorf("%s is not in\n%s%v", want, unit, err)
		}
	}
}

func TestLaunchdAgent(t *testing.T) {
	var plist struct {
		Keys      []string `xml:"dict>key"`
		Arguments []string `xml:"dict>array>string"`
		Values    []string `xml:"dict>dict>string"`
	}
	data, err := launchd{awkward}.render()
	if err := errors.Join(err, xml.Unmarshal(data, &plist)); err != nil || !slices.Equal(plist.Arguments, awkward.Command) || "A="+plist.Values[0] != awkward.Env[0] ||
		!slices.Equal(plist.Keys, []string{"Label", "ProgramArguments", "EnvironmentVariables", "RunAtLoad", "KeepAlive", "ThrottleInterval"}) {
		t.Fatalf("%+v, %v", plist, err)
	}
}

func TestWindowsTask(t *testing.T) {
	var task struct {
		XMLName   xml.Name `xml:"http://schemas.microsoft.com/windows/2004/02/mit/task Task"`
		Command   string   `xml:"Actions>Exec>Command"`
		Arguments string   `xml:"Actions>Exec>Arguments"`
		Limit     string   `xml:"Settings>ExecutionTimeLimit"`
	}
	data, err := taskScheduler{awkward}.render()
	decoder := xml.NewDecoder(strings.NewReader(text.Decode(data)))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	if err := errors.Join(err, decoder.Decode(&task)); err != nil || data[0] != 0xff || task.Command != awkward.Command[0] || task.Limit != "PT0S" ||
		!strings.HasPrefix(task.Arguments, `"ws" "0 3 * * *" "say \"$x\"\\" "--env" "A=1 & \"2\"`) {
		t.Fatalf("%+v, %v", task, err)
	}
}
