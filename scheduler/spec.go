// Package scheduler decides when to run tasks, and installs the daemon that does so as a user service.
package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-co-op/gocron/v2"
	"golang.org/x/text/width"

	"openclaw-ws/openclaw/internal/fault"
)

// DefaultSpec is the schedule that is used when none is given.
const DefaultSpec = "hourly"

// Spec is a schedule: an interval, or a cron line in a time zone.
type Spec struct {
	text  string
	every time.Duration
	cron  gocron.Cron
	zone  *time.Location
	// fixedHours is set if the line names its hours. It is then read against the wall clock, so that
	// it fires once on the days when the clock skips or repeats that hour.
	fixedHours bool
}

var aliases = map[string]string{"hourly": "0 * * * *", "daily": "0 0 * * *", "midnight": "0 0 * * *", "weekly": "0 0 * * 0", "monthly": "0 0 1 * *"}

// ParseSpec reads a five-field cron line with an optional CRON_TZ=, hourly, daily or a duration.
func ParseSpec(typed string) (Spec, error) {
	fields := strings.Fields(width.Narrow.String(typed))
	spec := Spec{text: strings.Join(fields, " "), zone: time.Local}
	if err := spec.parse(fields); err != nil {
		return spec, fault.Errorf("the schedule %q is not usable: %w", typed, err).
			Fix(`write hourly, daily, a duration such as 15m, or a cron line in quotes such as "0 3 * * *"`)
	}
	return spec, nil
}

func (s *Spec) parse(fields []string) (err error) {
	if every, err := time.ParseDuration(strings.ToLower(s.text)); err == nil {
		s.every = every
		if every < time.Second {
			return errors.New("the interval must be at least 1s")
		}
		return nil
	}
	if len(fields) > 0 {
		if key, name, _ := strings.Cut(fields[0], "="); key == "CRON_TZ" || key == "TZ" {
			if s.zone, err = time.LoadLocation(name); err != nil {
				return fmt.Errorf("the time zone %q is unknown", name)
			}
			fields = fields[1:]
		}
	}
	if len(fields) == 1 && aliases[strings.ToLower(strings.TrimPrefix(fields[0], "@"))] != "" {
		fields = strings.Fields(aliases[strings.ToLower(strings.TrimPrefix(fields[0], "@"))])
	}
	if len(fields) != 5 {
		return fmt.Errorf("a cron line has five fields, not %d", len(fields))
	}
	fields[4] = withoutSeven(fields[4])
	zone := s.zone
	s.fixedHours = !strings.HasPrefix(fields[1], "*")
	if s.fixedHours {
		zone = time.UTC
	}
	s.cron = gocron.NewDefaultCron(false)
	err = s.cron.IsValid(strings.Join(fields, " "), zone, time.Now())
	if errors.Is(err, gocron.ErrCronJobInvalid) {
		return errors.New("it never fires")
	}
	if err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), gocron.ErrCronJobParse.Error()+"\n"))
	}
	return nil
}

// withoutSeven rewrites weekday 7, which cron reads as Sunday and gocron refuses.
func withoutSeven(weekdays string) string {
	parts := strings.Split(weekdays, ",")
	for i, part := range parts {
		span, stepText, _ := strings.Cut(part, "/")
		first := 7
		last := 0
		step := 1
		if span == "7" {
			last = 7
		} else {
			_, _ = fmt.Sscanf(span, "%d-%d", &first, &last) // anything else is for gocron to judge
		}
		_, err := fmt.Sscan(cmp.Or(stepText, "1"), &step)
		endsOnSeven := last == 7 && first >= 0 && first <= 7
		hasUsableStep := err == nil && step >= 1 && step <= 7
		if !endsOnSeven || !hasUsableStep {
			continue
		}
		var days []string
		for day := first; day <= 7; day += step {
			days = append(days, fmt.Sprint(day%7))
		}
		parts[i] = strings.Join(days, ",")
	}
	return strings.Join(parts, ",")
}

func (s Spec) String() string { return s.text }

// job returns the schedule as gocron runs it. A cron line is read by the Spec itself, which is a gocron.Cron.
func (s Spec) job() gocron.JobDefinition {
	if s.cron == nil {
		return gocron.DurationJob(s.every)
	}
	return gocron.CronJob(s.text, false)
}

// IsValid is part of gocron.Cron. Parsing has checked the line.
func (Spec) IsValid(string, *time.Location, time.Time) error { return nil }

// Next returns the first time after t at which a run is due.
func (s Spec) Next(t time.Time) time.Time {
	if s.cron == nil {
		return t.Add(s.every)
	}
	if !s.fixedHours {
		return s.cron.Next(t)
	}
	for wall := sameClock(t.In(s.zone), time.UTC); ; {
		wall = s.cron.Next(wall)
		if wall.IsZero() {
			return t.AddDate(5, 0, 0) // as far as the cron library looks
		}
		next := sameClock(wall, s.zone)
		if skipped := wall.Sub(sameClock(next, time.UTC)); skipped > 0 {
			next = next.Add(skipped)
		}
		if next.After(t) {
			return next
		}
	}
}

func sameClock(t time.Time, zone *time.Location) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, zone)
}

// Upcoming returns the next three run times after t.
func (s Spec) Upcoming(t time.Time) []time.Time {
	times := make([]time.Time, 3)
	for i := range times {
		t = s.Next(t)
		times[i] = t.Truncate(time.Second)
	}
	return times
}
