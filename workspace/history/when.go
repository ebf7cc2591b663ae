package history

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/width"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/workspace/store"
)

// ErrBadTime marks text that is no revision, tag or time.
var ErrBadTime = errors.New("is not a revision, tag or time")

// Resolve reads a tag or other ref, or else a time, which stands for the last backup made by then, or else a commit's name.
// The time goes before the name because 180d and 20260201 are hexadecimal too.
func Resolve(s *store.Store, when string) (gitops.Hash, error) {
	now, zoneErr := s.Workspace.Now()
	moment, timeErr := ParseTime(when, now)
	if timeErr == nil && !s.Repo.IsRefName(when) {
		if zoneErr != nil {
			return gitops.Hash{}, zoneErr
		}
		return lastBy(s, moment)
	}
	hash, err := s.Repo.Resolve(when)
	switch {
	case errors.Is(err, gitops.ErrNoAncestor):
		return hash, fault.Errorf("there are too few backups for %s", when).Fix("%s shows those there are", s.Workspace.Command("log"))
	case errors.Is(err, gitops.ErrNoRevision) && timeErr != nil:
		return hash, timeErr
	}
	return hash, err
}

func lastBy(s *store.Store, moment time.Time) (gitops.Hash, error) {
	head, err := s.Head()
	if err != nil {
		return gitops.Hash{}, err
	}
	for hash := head.Old; !hash.IsZero(); {
		commit, err := s.Repo.Commit(hash)
		if err != nil {
			return gitops.Hash{}, err
		}
		if !commit.When.After(moment) {
			return hash, nil
		}
		hash = commit.Parent()
	}
	return gitops.Hash{}, fault.Errorf("there is no backup from %s or earlier", moment.Format("2006-01-02 15:04")).
		Fix("%s shows those there are", s.Workspace.Command("log"))
}

var units = []struct {
	names  string
	length time.Duration
}{
	{" s sec second 秒 ", time.Second}, {" m min minute 分 分钟 ", time.Minute}, {" h hr hour 小时 个小时 ", time.Hour},
	{" d day 天 ", 24 * time.Hour}, {" w week 周 星期 ", 7 * 24 * time.Hour}, {" month 个月 ", 30 * 24 * time.Hour},
}

// ParseTime reads a time as people type it. A day with no time of day means its end.
func ParseTime(typed string, now time.Time) (time.Time, error) {
	s := strings.Join(strings.Fields(width.Narrow.String(typed)), " ")
	if ago, ok := parseAgo(strings.ToLower(s)); ok {
		return now.Add(-ago), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02 15:04:05 -0700", "2006-01-02T15:04Z07:00", time.RFC1123Z} {
		if moment, err := time.Parse(layout, strings.ToUpper(s)); err == nil {
			return moment, nil
		}
	}
	day, clock := cutClock(s)
	date, err := parseDay(day, now)
	if err != nil || s == "" {
		return time.Time{}, fault.Errorf("%q %w%s", typed, ErrBadTime, ambiguity(err)).Fix("write it as HEAD~1, a tag, 2026-02-01, \"2026-02-01 14:30\", yesterday or 3h")
	}
	return time.Date(date.Year(), date.Month(), date.Day(), 0, 0, int(clock.Seconds()), 0, now.Location()), nil
}

// cutClock takes a time of day off the end. With none, or no seconds, it means the last moment that fits.
func cutClock(s string) (day string, clock time.Duration) {
	const endOfDay = 24*time.Hour - time.Second
	m := regexp.MustCompile(`(?i)^(.*?)[ T]?(\d\d?):(\d\d)(?::(\d\d))? ?(am|pm)?$`).FindStringSubmatch(s)
	if m == nil {
		return s, endOfDay
	}
	hour, minute := number(m[2]), number(m[3])
	second := number(cmp.Or(m[4], "59"))
	switch strings.ToLower(m[5]) {
	case "am":
		hour %= 12
	case "pm":
		hour = hour%12 + 12
	}
	if hour > 23 || minute > 59 || second > 59 {
		return s, endOfDay
	}
	return strings.TrimSpace(m[1]), time.Duration(hour*3600+minute*60+second) * time.Second
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // absent means zero
	return n
}

func parseAgo(s string) (time.Duration, bool) {
	s = strings.TrimRight(strings.TrimSuffix(strings.TrimSuffix(s, "ago"), "前"), " .")
	if ago, err := time.ParseDuration(s); (err == nil && ago > 0) || s == "now" {
		return ago, true
	}
	if m := regexp.MustCompile(`^(\d{1,4})[ .]?(\pL+?)s?$`).FindStringSubmatch(s); m != nil {
		for _, unit := range units {
			if strings.Contains(unit.names, " "+m[2]+" ") && number(m[1]) < int(100*365*24*time.Hour/unit.length) {
				return time.Duration(number(m[1])) * unit.length, true
			}
		}
	}
	return 0, false
}

var errAmbiguous = errors.New("it could mean two different days")

func ambiguity(err error) string {
	if errors.Is(err, errAmbiguous) {
		return ": " + err.Error()
	}
	return ""
}

func parseDay(s string, now time.Time) (time.Time, error) {
	switch strings.ToLower(s) {
	case "", "today", "今天":
		return now, nil
	case "yesterday", "昨天":
		return now.AddDate(0, 0, -1), nil
	case "前天":
		return now.AddDate(0, 0, -2), nil
	}
	s = strings.NewReplacer("/", "-", ".", "-", "年", "-", "月", "-", "日", "", "号", "", ", ", "-", " ", "-").Replace(s)
	var found time.Time
	for _, layout := range []string{"2006-1-2", "20060102", "1-2-2006", "2-1-2006", "Jan-2-2006", "January-2-2006", "2-Jan-2006", "2-January-2006"} {
		if date, err := time.Parse(layout, s); err == nil && !found.IsZero() && !date.Equal(found) {
			return found, errAmbiguous
		} else if err == nil {
			found = date
		}
	}
	if found.IsZero() {
		return found, ErrBadTime
	}
	return found, nil
}
