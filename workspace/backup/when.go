package backup

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/width"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/fault"
)

// ErrBadTime marks text that is no revision, tag or time.
var ErrBadTime = errors.New("is not a revision, tag or time")

// resolve reads a revision or tag, or else a time, which stands for the last backup made by then.
func (j *job) resolve(when string) (gitops.Hash, error) {
	if hash, err := j.repo.Resolve(when); errors.Is(err, gitops.ErrNoAncestor) {
		return hash, fault.Errorf("there are too few backups for %s", when).Fix("%s shows those there are", j.command("log"))
	} else if !errors.Is(err, gitops.ErrNoRevision) {
		return hash, err
	}
	now, err := j.ws.Now()
	if err != nil {
		return gitops.Hash{}, err
	}
	moment, err := ParseTime(when, now)
	if err != nil {
		return gitops.Hash{}, err
	}
	head, err := j.head()
	for hash := head.Old; err == nil && !hash.IsZero(); {
		var commit *gitops.Commit
		if commit, err = j.repo.Commit(hash); err == nil {
			if hash = commit.Parent(); !commit.When.After(moment) {
				return commit.Hash, nil
			}
		}
	}
	if err != nil {
		return gitops.Hash{}, err
	}
	return gitops.Hash{}, fault.Errorf("there is no backup from %s or earlier", moment.Format("2006-01-02 15:04")).Fix("%s shows those there are", j.command("log"))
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
	day, clock := s, 24*time.Hour-time.Second
	if m := regexp.MustCompile(`(?i)^(.*?)[ T]?(\d\d?):(\d\d)(?::(\d\d))? ?(am|pm)?$`).FindStringSubmatch(s); m != nil {
		hour, minute, second := number(m[2]), number(m[3]), number(m[4])
		if m[5] != "" {
			if hour %= 12; strings.EqualFold(m[5], "pm") {
				hour += 12
			}
		}
		if m[4] == "" {
			second = 59
		}
		if hour < 24 && minute < 60 && second < 60 {
			day, clock = strings.TrimSpace(m[1]), time.Duration(hour*3600+minute*60+second)*time.Second
		}
	}
	date, err := parseDay(day, now)
	if err != nil || s == "" {
		return time.Time{}, fault.Errorf("%q %w%s", typed, ErrBadTime, ambiguity(err)).Fix("write it as HEAD~1, a tag, 2026-02-01, \"2026-02-01 14:30\", yesterday or 3h")
	}
	return time.Date(date.Year(), date.Month(), date.Day(), 0, 0, int(clock.Seconds()), 0, now.Location()), nil
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // absent means zero
	return n
}

func parseAgo(s string) (time.Duration, bool) {
	s = strings.TrimRight(strings.TrimSuffix(strings.TrimSuffix(s, "ago"), "前"), " .")
	if ago, err := time.ParseDuration(s); err == nil && ago > 0 || s == "now" {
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
