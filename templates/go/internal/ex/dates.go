package ex

import "slices"

// DateNew is Date.new/3.
func DateNew(year, month, day any) any {
	y, m, d := needInt(year), needInt(month), needInt(day)
	if y < -9999 || y > 9999 || m < 1 || m > 12 || d < 1 || d > daysInMonth(y, m) {
		return Error{Atom("invalid_date")}
	}
	return Ok{newDate(y, m, d)}
}

// DateNewOrRaise is Date.new!/3.
func DateNewOrRaise(year, month, day any) any {
	return unwrapCalendar(DateNew(year, month, day), "build date")
}

// DateUtcToday is Date.utc_today/0.
func DateUtcToday() any { return convertCalendar(currentTime("DateTime", nil), "Date") }

// DateFromErlOrRaise is Date.from_erl!/1.
func DateFromErlOrRaise(value any) any {
	fields, ok := TupleOf(value, 3)
	require(ok)
	return unwrapCalendar(DateNew(fields[0], fields[1], fields[2]), "convert "+Inspect(value)+" to date")
}

func dateFields(value any) (year, month, day int) {
	date := needCalendar(value, "Date")
	return date.intAt("year"), date.intAt("month"), date.intAt("day")
}

// DateToErl is Date.to_erl/1.
func DateToErl(value any) any {
	year, month, day := dateFields(value)
	return Tuple{year, month, day}
}

// DateFromIso8601 is Date.from_iso8601/1.
func DateFromIso8601(written any) any {
	result, _ := parseISO(written, "Date")
	return result
}

// DateFromIso8601OrRaise is Date.from_iso8601!/1.
func DateFromIso8601OrRaise(written any) any {
	return unwrapCalendar(DateFromIso8601(written), "parse "+Inspect(written)+" as date")
}

// DateCompare is Date.compare/2.
func DateCompare(left, right any) any { return orderAtom(orderOf(left, right, "Date")) }

// DateAfter is Date.after?/2.
func DateAfter(left, right any) bool { return orderOf(left, right, "Date") > 0 }

// DateBefore is Date.before?/2.
func DateBefore(left, right any) bool { return orderOf(left, right, "Date") < 0 }

// DateToIso8601 is Date.to_iso8601/1,2.
func DateToIso8601(value any, layout ...any) string { return toISO(value, layout, "Date") }

// DateToString is Date.to_string/1.
func DateToString(value any) string { return Text(convertCalendar(value, "Date")) }

// DateShift is Date.shift/2.
func DateShift(value, duration any) any { return shiftTime(value, duration, "Date") }

// DateAdd is Date.add/2.
func DateAdd(value, days any) any {
	require(IsInteger(days))
	return atPosition(position(value, "Date")+needInt(Multiply(days, microsPerDay)), "Date", 0)
}

// DateDiff is Date.diff/2.
func DateDiff(left, right any) int {
	return (position(left, "Date") - position(right, "Date")) / microsPerDay
}

// DateRange is Date.range/2,3.
func DateRange(first, last any, step ...any) any {
	from, to := convertCalendar(first, "Date"), convertCalendar(last, "Date")
	days := NewRange(dayNumber(from), dayNumber(to), step...)
	return NewStruct("Date.Range", "first", from, "last", to, "step", Field(days, "step"),
		"first_in_iso_days", dayNumber(from), "last_in_iso_days", dayNumber(to))
}

var weekdays = []Atom{"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"}

// DateDayOfWeek is Date.day_of_week/1,2.
func DateDayOfWeek(value any, startingOn ...any) int {
	first := 1
	if start := optional(startingOn, 0, Atom("default")); start != Atom("default") {
		first = slices.Index(weekdays, need[Atom](start))
		require(first >= 0)
	}
	return (int(midnight(needCalendar(value, "Date")).Weekday())+7-first)%7 + 1
}

// DateBeginningOfWeek is Date.beginning_of_week/1,2.
func DateBeginningOfWeek(value any, startingOn ...any) any {
	return DateAdd(value, 1-DateDayOfWeek(value, startingOn...))
}

// DateEndOfWeek is Date.end_of_week/1,2.
func DateEndOfWeek(value any, startingOn ...any) any {
	return DateAdd(value, 7-DateDayOfWeek(value, startingOn...))
}

// DateDaysInMonth is Date.days_in_month/1.
func DateDaysInMonth(value any) int {
	year, month, _ := dateFields(value)
	return daysInMonth(year, month)
}

// DateBeginningOfMonth is Date.beginning_of_month/1.
func DateBeginningOfMonth(value any) any {
	year, month, _ := dateFields(value)
	return newDate(year, month, 1)
}

// DateEndOfMonth is Date.end_of_month/1.
func DateEndOfMonth(value any) any {
	return DateAdd(DateBeginningOfMonth(value), DateDaysInMonth(value)-1)
}

// DateDayOfYear is Date.day_of_year/1.
func DateDayOfYear(value any) int { return midnight(needCalendar(value, "Date")).YearDay() }

// DateQuarterOfYear is Date.quarter_of_year/1.
func DateQuarterOfYear(value any) int {
	_, month, _ := dateFields(value)
	return (month + 2) / 3
}

// DateLeapYear is Date.leap_year?/1.
func DateLeapYear(value any) bool {
	year, _, _ := dateFields(value)
	return daysInMonth(year, 2) == 29
}
