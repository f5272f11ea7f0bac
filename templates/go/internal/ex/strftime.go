package ex

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	strftimeDirective = regexp.MustCompile(`(?s)%([-0_]?)(\d*)(.?)`)
	strftimeFields    = map[string]Atom{"d": "day", "H": "hour", "m": "month", "M": "minute", "S": "second", "Y": "year"}
	strftimePresets   = map[string]string{"c": "%Y-%m-%d %H:%M:%S", "x": "%Y-%m-%d", "X": "%H:%M:%S"}
	strftimeWidths    = map[string]int{"d": 2, "H": 2, "I": 2, "m": 2, "M": 2, "S": 2, "y": 2, "j": 3, "Y": 4}
)

func strftimePart(value any, letter string) any {
	number := func(field Atom) int { return needInt(Field(value, field)) }
	if field, ok := strftimeFields[letter]; ok {
		return number(field)
	}
	if preset, ok := strftimePresets[letter]; ok {
		return CalendarStrftime(value, preset)
	}
	zoned := HasKey(value, Atom("utc_offset"))
	switch letter {
	case "a", "b":
		return Text(strftimePart(value, strings.ToUpper(letter)))[:3]
	case "A":
		return time.Weekday(DateDayOfWeek(value) % 7).String()
	case "B":
		return time.Month(number("month")).String()
	case "f":
		microsecond, digits := needPair(Field(value, "microsecond"))
		return fmt.Sprintf("%06d", microsecond)[:max(needInt(digits), 1)]
	case "I":
		if HasKey(value, Atom("hour")) {
			return (number("hour")+11)%12 + 1
		}
	case "j":
		return DateDayOfYear(value)
	case "p":
		return []string{"AM", "PM"}[number("hour")/12]
	case "P":
		return []string{"am", "pm"}[number("hour")/12]
	case "q":
		return DateQuarterOfYear(value)
	case "s":
		if !zoned {
			value = DateTimeFromNaiveOrRaise(value, "Etc/UTC")
		}
		return DateTimeToUnix(value)
	case "u":
		return DateDayOfWeek(value)
	case "y":
		return number("year") % 100
	case "z":
		if !zoned {
			return ""
		}
		return strings.ReplaceAll(offsetText(offsetSeconds(value.(Map))), ":", "")
	case "Z":
		return needMap(value).at("zone_abbr")
	case "%":
		return "%"
	}
	panic(ArgumentError("invalid strftime format: %" + letter))
}

// CalendarStrftime is Calendar.strftime/2.
func CalendarStrftime(value, layout any) string {
	if Less(Lookup(value, Atom("year")), 0) {
		panic(NotPorted("Calendar.strftime before the year 0"))
	}
	return strftimeDirective.ReplaceAllStringFunc(needText(layout), func(directive string) string {
		groups := strftimeDirective.FindStringSubmatch(directive)
		flag, letter := groups[1], groups[3]
		part := Text(strftimePart(value, letter))
		if flag == "-" || letter == "f" {
			return part
		}
		width, err := strconv.Atoi(groups[2])
		if err != nil {
			width = strftimeWidths[letter]
		}
		padding := "0"
		if flag == "_" || flag == "" && strings.Contains("aAbBpPZ%", letter) {
			padding = " "
		}
		return strings.Repeat(padding, max(width-len(part), 0)) + part
	})
}
