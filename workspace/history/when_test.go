package history

import (
	"testing"
	"time"
)

var testNow = time.Date(2026, 3, 15, 12, 0, 0, 0, time.FixedZone("", 8*3600))

func TestParseTime(t *testing.T) {
	for want, spellings := range map[string][]string{
		"2026-02-01 23:59:59": {"2026-02-01", "2026/2/1", "2026.02.01", "20260201", "2026年2月1日", "Feb 1, 2026", "1 february 2026", "２０２６-０２-０１"},
		"2026-02-13 23:59:59": {"13/02/2026", "2/13/2026"},
		"2026-02-01 14:30:59": {"2026-02-01 14:30", "2026-02-01T14:30", "2026年2月1日 14：30", "2026-02-01 2:30 PM", "2026-02-01T06:30:59Z"},
		"2026-03-14 23:59:59": {"yesterday", "昨天"},
		"2026-03-15 09:00:00": {"3h", "3 hours ago", "180m", "3小时前"},
		"2026-03-01 12:00:00": {"2w", "14 days ago", "14d"},
	} {
		for _, typed := range spellings {
			if got, err := ParseTime(typed, testNow); err != nil || got.In(testNow.Location()).Format(time.DateTime) != want {
				t.Errorf("%q is %v, %v", typed, got, err)
			}
		}
	}
	for _, typed := range []string{"", "01/02/2026", "2026-02-30", "25:00", "-3h", "soon"} {
		if got, err := ParseTime(typed, testNow); err == nil {
			t.Errorf("%q was read as %v", typed, got)
		}
	}
}

func FuzzParseTime(f *testing.F) {
	f.Add("2026-02-01 2:30 pm")
	f.Add("3 days ago")
	f.Fuzz(func(t *testing.T, typed string) {
		if got, err := ParseTime(typed, testNow); err != nil && !got.IsZero() {
			t.Fatal("an error came with a time")
		}
	})
}
