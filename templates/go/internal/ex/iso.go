package ex

import (
	"fmt"
	"time"
)

const (
	calendarISO     Atom = "Elixir.Calendar.ISO"
	unixEpochDay         = 719528
	secondsPerDay        = 86400
	microsPerSecond      = 1_000_000
	microsPerDay         = secondsPerDay * microsPerSecond
)

func isCalendarStruct(name string) bool {
	return name == "Date" || name == "Time" || name == "NaiveDateTime" || name == "DateTime"
}

func newDate(year, month, day int) Map {
	return NewStruct("Date", "calendar", calendarISO, "year", year, "month", month, "day", day)
}

func newTime(hour, minute, second, microsecond, digits int) Map {
	return NewStruct("Time", "calendar", calendarISO, "hour", hour, "minute", minute, "second", second,
		"microsecond", Tuple{microsecond, digits})
}

func newNaive(date, clock Map) Map {
	return date.merge(clock).Put(atomStruct, Module("NaiveDateTime"))
}

func inUTC(naive Map) Map {
	return naive.with(atomStruct, Module("DateTime"), "time_zone", "Etc/UTC", "zone_abbr", "UTC", "utc_offset", 0, "std_offset", 0)
}

// withZone sets a DateTime's zone to the one that moment is in.
func withZone(datetime Map, moment time.Time) Map {
	abbreviation, offset := moment.Zone()
	winter := moment
	for winter.IsDST() {
		start, _ := winter.ZoneBounds()
		winter = start.Add(-time.Second)
	}
	_, standard := winter.Zone()
	return datetime.with("time_zone", moment.Location().String(), "zone_abbr", abbreviation,
		"utc_offset", standard, "std_offset", offset-standard)
}

func midnight(date Map) time.Time {
	return time.Date(date.intAt("year"), time.Month(date.intAt("month")), date.intAt("day"), 0, 0, 0, 0, time.UTC)
}

// dayNumber counts days since 0000-01-01.
func dayNumber(date Map) int { return int(midnight(date).Unix()/secondsPerDay) + unixEpochDay }

func dateOfDay(days int) Map {
	year, month, day := time.Unix(int64(days-unixEpochDay)*secondsPerDay, 0).UTC().Date()
	return newDate(year, int(month), day)
}

func fractionOf(clock Map) (microsecond, digits int) {
	value, precision := needPair(clock.at("microsecond"))
	return needInt(value), needInt(precision)
}

func dateText(date Map) string {
	year, sign := date.intAt("year"), ""
	if year < 0 {
		year, sign = -year, "-"
	}
	return fmt.Sprintf("%s%04d-%02d-%02d", sign, year, date.at("month"), date.at("day"))
}

func timeText(clock Map) string {
	text := fmt.Sprintf("%02d:%02d:%02d", clock.at("hour"), clock.at("minute"), clock.at("second"))
	if microsecond, digits := fractionOf(clock); digits > 0 {
		text += fmt.Sprintf(".%06d", microsecond)[:digits+1]
	}
	return text
}

func offsetSeconds(moment Map) int { return moment.intAt("utc_offset") + moment.intAt("std_offset") }

func offsetText(seconds int) string {
	sign := "+"
	if seconds < 0 {
		seconds, sign = -seconds, "-"
	}
	return fmt.Sprintf("%s%02d:%02d", sign, seconds/3600, seconds/60%60)
}

// calendarText is ISO 8601 when separator is "T", and what to_string gives when it is a space.
func calendarText(value Map, separator string) string {
	switch StructName(value) {
	case "Date":
		return dateText(value)
	case "Time":
		return timeText(value)
	}
	local := dateText(value) + separator + timeText(value)
	switch {
	case StructName(value) == "NaiveDateTime":
		return local
	case value.at("time_zone") == "Etc/UTC":
		return local + "Z"
	case separator == "T":
		return local + offsetText(offsetSeconds(value))
	}
	return fmt.Sprintf("%s%s %s %s", local, offsetText(offsetSeconds(value)), value.at("zone_abbr"), value.at("time_zone"))
}

var calendarFields = map[string][]Atom{
	"Date": {"day"}, "Time": {"microsecond"}, "NaiveDateTime": {"day", "microsecond"}, "DateTime": {"utc_offset"},
}

// needCalendar checks that value has the fields of the struct kind, as a DateTime has those of a Date.
func needCalendar(value any, kind string) Map {
	for _, field := range calendarFields[kind] {
		require(HasKey(value, field))
	}
	return value.(Map)
}

// position counts microseconds since the year 0 (for a Time, since midnight), reading value as a kind.
func position(value any, kind string) (total int) {
	m := needCalendar(value, kind)
	if kind != "Time" {
		total = dayNumber(m) * microsPerDay
	}
	if kind != "Date" {
		microsecond, _ := fractionOf(m)
		total += (m.intAt("hour")*3600+m.intAt("minute")*60+m.intAt("second"))*microsPerSecond + microsecond
	}
	if kind == "DateTime" {
		total -= offsetSeconds(m) * microsPerSecond
	}
	return total
}
