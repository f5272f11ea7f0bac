package ex

import (
	"cmp"
	"slices"
	"strings"
)

// Timex 3.7, for a Date, a NaiveDateTime or a DateTime.

var (
	invalidDate     = Error{Atom("invalid_date")}
	timexDateUnits  = []Atom{"years", "months", "weeks", "days"}
	timexClockUnits = []Atom{"hours", "minutes", "seconds", "milliseconds", "microseconds"}
	timexLengths    = map[Atom]int{
		"weeks": 7 * microsPerDay, "days": microsPerDay, "hours": 3600 * microsPerSecond, "minutes": 60 * microsPerSecond,
		"seconds": microsPerSecond, "milliseconds": 1000, "microseconds": 1,
	}
)

func isTimexMoment(value any) bool {
	if kind := StructName(value); isCalendarStruct(kind) && kind != "Time" && value.(Map).intAt("year") > 0 {
		return true
	}
	if IsMap(value) || IsTuple(value) || is[Atom](value) {
		panic(NotPorted("Timex with " + Inspect(value)))
	}
	return false
}

func ofTimexMoment(value any, answer func(moment Map, kind string) any) any {
	if !isTimexMoment(value) {
		return invalidDate
	}
	return answer(value.(Map), StructName(value))
}

func instantOf(value any) int { return position(value, StructName(value)) }

// TimexToDate is Timex.to_date/1.
func TimexToDate(value any) any {
	return ofTimexMoment(value, func(Map, string) any { return convertCalendar(value, "Date") })
}

// TimexToNaiveDatetime is Timex.to_naive_datetime/1.
func TimexToNaiveDatetime(value any) any {
	return ofTimexMoment(value, func(_ Map, kind string) any {
		if kind == "Date" {
			return atPosition(instantOf(value), "NaiveDateTime", 0)
		}
		return atPosition(instantOf(value), "NaiveDateTime", digitsOf(value))
	})
}

// TimexToDatetime is Timex.to_datetime/1.
func TimexToDatetime(value any) any {
	return ofTimexMoment(value, func(_ Map, kind string) any {
		if kind == "DateTime" {
			return value
		}
		return inUTC(TimexToNaiveDatetime(value).(Map))
	})
}

// TimexToUnix is Timex.to_unix/1.
func TimexToUnix(value any) any {
	return ofTimexMoment(value, func(Map, string) any { return IntegerFloorDiv(instantOf(value)-unixEpoch, microsPerSecond) })
}

// TimexWeekday is Timex.weekday/1.
func TimexWeekday(value any) any {
	return ofTimexMoment(value, func(Map, string) any { return DateDayOfWeek(value) })
}

// TimexDaysInMonth is Timex.days_in_month/1.
func TimexDaysInMonth(value any) any {
	return ofTimexMoment(value, func(Map, string) any { return DateDaysInMonth(value) })
}

func shiftedDate(moment Map, amounts map[Atom]int) Map {
	year, month, day := dateFields(moment)
	if year += amounts["years"]; day > daysInMonth(year, month) {
		month, day = 3, 1
	}
	lastYear, month := floorDivMod(year*12+month-1+amounts["months"], 12)
	date := newDate(lastYear, month+1, min(day, daysInMonth(lastYear, month+1)))
	date = DateAdd(date, amounts["weeks"]*7+amounts["days"]).(Map)
	if min(year, lastYear, date.intAt("year")) < 1 {
		panic(NotPorted("Timex before the year 1"))
	}
	return moment.merge(date.Delete(atomStruct))
}

// TimexShift is Timex.shift/2.
func TimexShift(value, units any) any {
	const longest = 10_000 * 366 * microsPerDay
	return ofTimexMoment(value, func(moment Map, kind string) any {
		if !IsKeyword(units) {
			panic(NotPorted("Timex.shift by " + Inspect(units)))
		}
		byDate, span := map[Atom]int{}, 0
		for unit, given := range needOptions(units, slices.Concat(timexDateUnits, timexClockUnits)...) {
			amount, ok := given.(int)
			switch size := max(amount, -amount); {
			case !ok || size > longest/cmp.Or(timexLengths[unit], 28*microsPerDay):
				panic(NotPorted("Timex.shift by " + Inspect(units)))
			case slices.Contains(timexDateUnits, unit):
				byDate[unit] = amount
			case kind != "Date" || size*timexLengths[unit] >= microsPerDay:
				span += amount * timexLengths[unit]
			}
		}
		if len(byDate) > 0 {
			moment = shiftedDate(moment, byDate)
		}
		if len(byDate) > 0 && kind == "DateTime" {
			switch found := DateTimeFromNaive(moment, moment.at("time_zone")).(type) {
			case Ok:
				moment = found.Value.(Map)
			case Tuple:
				if span == 0 {
					return NewStruct("Timex.AmbiguousDateTime", "type", found[0], "before", found[1], "after", found[2])
				}
			}
		}
		switch {
		case span == 0:
			return moment
		case kind == "DateTime":
			return inZone(instantOf(moment)+span, moment.at("time_zone"), 6)
		}
		return atPosition(instantOf(moment)+span, kind, 6)
	})
}

// atEdge returns the first or last moment of a date, of the same kind, precision and zone as value.
func atEdge(value any, isEnd bool, dateOf func(any) any) any {
	return ofTimexMoment(value, func(moment Map, kind string) any {
		date := dateOf(value).(Map)
		if kind == "Date" {
			return date
		}
		digits := digitsOf(value)
		naive := newNaive(date, newTime(0, 0, 0, 0, digits))
		if isEnd {
			naive = newNaive(date, newTime(23, 59, 59, microsPerSecond-powerOfTen(6-digits), digits))
		}
		if kind == "NaiveDateTime" {
			return naive
		}
		// In a gap or an overlap, the end is the earlier of two and the beginning is the later.
		found, _ := Elements(DateTimeFromNaive(naive, moment.at("time_zone")))
		if isEnd {
			return found[1]
		}
		return found[len(found)-1]
	})
}

// TimexBeginningOfDay is Timex.beginning_of_day/1.
func TimexBeginningOfDay(value any) any { return atEdge(value, false, TimexToDate) }

// TimexEndOfDay is Timex.end_of_day/1.
func TimexEndOfDay(value any) any { return atEdge(value, true, TimexToDate) }

// TimexBeginningOfWeek is Timex.beginning_of_week/1.
func TimexBeginningOfWeek(value any) any {
	return atEdge(value, false, func(moment any) any { return DateBeginningOfWeek(moment) })
}

// TimexEndOfWeek is Timex.end_of_week/1.
func TimexEndOfWeek(value any) any {
	return atEdge(value, true, func(moment any) any { return DateEndOfWeek(moment) })
}

// TimexBeginningOfMonth is Timex.beginning_of_month/1.
func TimexBeginningOfMonth(value any) any { return atEdge(value, false, DateBeginningOfMonth) }

// TimexEndOfMonth is Timex.end_of_month/1.
func TimexEndOfMonth(value any) any { return atEdge(value, true, DateEndOfMonth) }

func inYear(value any, month, day int) any {
	if year, ok := value.(int); ok && year >= 0 {
		return newDate(year, month, day)
	}
	return atEdge(value, month == 12, func(moment any) any { return newDate(moment.(Map).intAt("year"), month, day) })
}

// TimexBeginningOfYear is Timex.beginning_of_year/1.
func TimexBeginningOfYear(value any) any { return inYear(value, 1, 1) }

// TimexEndOfYear is Timex.end_of_year/1.
func TimexEndOfYear(value any) any { return inYear(value, 12, 31) }

func monthsBetween(left, right int) int {
	year, month, day := dateFields(atPosition(left, "Date", 0))
	otherYear, otherMonth, otherDay := dateFields(atPosition(right, "Date", 0))
	months := (year-otherYear)*12 + month - otherMonth
	switch {
	case months < 0 && otherDay < day && otherDay != daysInMonth(otherYear, otherMonth):
		return months + 1
	case months > 0 && otherDay > day:
		return months - 1
	}
	return months
}

func yearsBetween(left, right int) int {
	year, month, day := dateFields(atPosition(min(left, right), "Date", 0))
	lastYear, lastMonth, lastDay := dateFields(atPosition(max(left, right), "Date", 0))
	if month == 2 {
		day = min(day, 28)
	}
	if lastYear > year && cmp.Or(lastMonth-month, lastDay-day) < 0 {
		lastYear--
	}
	return (lastYear - year) * cmp.Compare(left, right)
}

// TimexDiff is Timex.diff/2,3.
func TimexDiff(left, right any, unit ...any) any {
	given, _ := optional(unit, 0, Atom("microseconds")).(Atom)
	name := Atom(strings.TrimSuffix(string(given), "s") + "s")
	switch {
	case timexLengths[name] == 0 && !slices.Contains(timexDateUnits, name):
		panic(NotPorted("Timex with the unit " + Inspect(unit[0])))
	case StructName(left) == "Time" && StructName(right) == "Time":
		if slices.Contains(timexDateUnits, name) {
			return 0
		}
	case !isTimexMoment(left):
		panic(protocolError("Timex.Comparable", left, ""))
	case !isTimexMoment(right):
		return invalidDate
	case StructName(left) == "Date":
		right = TimexToDate(right)
	}
	switch name {
	case "months":
		return monthsBetween(instantOf(left), instantOf(right))
	case "years":
		return yearsBetween(instantOf(left), instantOf(right))
	}
	return (instantOf(left) - instantOf(right)) / timexLengths[name]
}

// TimexCompare is Timex.compare/2,3.
func TimexCompare(left, right any, unit ...any) any {
	if difference, ok := TimexDiff(left, right, unit...).(int); ok {
		return cmp.Compare(difference, 0)
	}
	return invalidDate
}

func timexOrder(comparison any) int {
	if !IsInteger(comparison) {
		panic(ArgumentError(":invalid_date"))
	}
	return comparison.(int)
}

// TimexBefore is Timex.before?/2.
func TimexBefore(left, right any) bool { return timexOrder(TimexCompare(left, right)) < 0 }

// TimexAfter is Timex.after?/2.
func TimexAfter(left, right any) bool { return timexOrder(TimexCompare(left, right)) > 0 }

// TimexEqual is Timex.equal?/2,3.
func TimexEqual(left, right any, unit ...any) bool {
	return Same(left, right) || timexOrder(TimexCompare(left, right, optional(unit, 0, Atom("seconds")))) == 0
}

// TimexBetween is Timex.between?/3,4.
func TimexBetween(value, start, end any, options ...any) bool {
	inclusive := needOptions(optional(options, 0, List{}), "inclusive")["inclusive"]
	isPast := func(comparison any, edge Atom) bool {
		return timexOrder(comparison) > 0 || comparison == 0 && (inclusive == true || inclusive == edge)
	}
	fromStart, toEnd := TimexCompare(value, start), TimexCompare(end, value)
	return isPast(fromStart, "start") && isPast(toEnd, "end")
}
