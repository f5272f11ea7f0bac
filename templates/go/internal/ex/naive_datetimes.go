package ex

import "slices"

// NaiveDateTimeNew is NaiveDateTime.new/2,6,7.
func NaiveDateTimeNew(fields ...any) any {
	if len(fields) == 2 {
		return Ok{newNaive(needStruct(fields[0], "Date"), needStruct(fields[1], "Time"))}
	}
	return combineResults(DateNew(fields[0], fields[1], fields[2]), TimeNew(fields[3], fields[4], fields[5], fields[6:]...))
}

// NaiveDateTimeNewOrRaise is NaiveDateTime.new!/2,6,7.
func NaiveDateTimeNewOrRaise(fields ...any) any {
	return unwrapCalendar(NaiveDateTimeNew(fields...), "build naive datetime")
}

// NaiveDateTimeFromErlOrRaise is NaiveDateTime.from_erl!/1.
func NaiveDateTimeFromErlOrRaise(value any) any {
	first, second := needPair(value)
	date, isDate := TupleOf(first, 3)
	clock, isTime := TupleOf(second, 3)
	require(isDate && isTime)
	return unwrapCalendar(NaiveDateTimeNew(slices.Concat(date, clock)...), "convert "+Inspect(value)+" to naive datetime")
}

// NaiveDateTimeToErl is NaiveDateTime.to_erl/1.
func NaiveDateTimeToErl(value any) any {
	naive := needCalendar(value, "NaiveDateTime")
	return Tuple{DateToErl(naive), Tuple{naive.at("hour"), naive.at("minute"), naive.at("second")}}
}

// CalendarUniversalTime is :calendar.universal_time/0.
func CalendarUniversalTime() any { return NaiveDateTimeToErl(NaiveDateTimeUtcNow()) }

// NaiveDateTimeFromIso8601 is NaiveDateTime.from_iso8601/1.
func NaiveDateTimeFromIso8601(written any) any {
	result, _ := parseISO(written, "NaiveDateTime")
	return result
}

// NaiveDateTimeFromIso8601OrRaise is NaiveDateTime.from_iso8601!/1.
func NaiveDateTimeFromIso8601OrRaise(written any) any {
	return unwrapCalendar(NaiveDateTimeFromIso8601(written), "parse "+Inspect(written)+" as naive datetime")
}

// NaiveDateTimeUtcNow is NaiveDateTime.utc_now/0,1.
func NaiveDateTimeUtcNow(unit ...any) any { return currentTime("NaiveDateTime", unit) }

// NaiveDateTimeAdd is NaiveDateTime.add/2,3.
func NaiveDateTimeAdd(value, amount any, unit ...any) any {
	return addTime(value, amount, unit, "NaiveDateTime")
}

// NaiveDateTimeDiff is NaiveDateTime.diff/2,3.
func NaiveDateTimeDiff(left, right any, unit ...any) any {
	return diffTime(left, right, unit, "NaiveDateTime")
}

// NaiveDateTimeTruncate is NaiveDateTime.truncate/2.
func NaiveDateTimeTruncate(value, unit any) any { return truncateTime(value, unit, "NaiveDateTime") }

// NaiveDateTimeCompare is NaiveDateTime.compare/2.
func NaiveDateTimeCompare(left, right any) any {
	return orderAtom(orderOf(left, right, "NaiveDateTime"))
}

// NaiveDateTimeAfter is NaiveDateTime.after?/2.
func NaiveDateTimeAfter(left, right any) bool { return orderOf(left, right, "NaiveDateTime") > 0 }

// NaiveDateTimeBefore is NaiveDateTime.before?/2.
func NaiveDateTimeBefore(left, right any) bool { return orderOf(left, right, "NaiveDateTime") < 0 }

// NaiveDateTimeToIso8601 is NaiveDateTime.to_iso8601/1,2.
func NaiveDateTimeToIso8601(value any, layout ...any) string {
	return toISO(value, layout, "NaiveDateTime")
}

// NaiveDateTimeToString is NaiveDateTime.to_string/1.
func NaiveDateTimeToString(value any) string { return Text(convertCalendar(value, "NaiveDateTime")) }

// NaiveDateTimeShift is NaiveDateTime.shift/2.
func NaiveDateTimeShift(value, duration any) any {
	return shiftTime(value, duration, "NaiveDateTime")
}

// NaiveDateTimeToDate is NaiveDateTime.to_date/1.
func NaiveDateTimeToDate(value any) any {
	return convertCalendar(needCalendar(value, "NaiveDateTime"), "Date")
}

// NaiveDateTimeToTime is NaiveDateTime.to_time/1.
func NaiveDateTimeToTime(value any) any {
	return convertCalendar(needCalendar(value, "NaiveDateTime"), "Time")
}

// NaiveDateTimeBeginningOfDay is NaiveDateTime.beginning_of_day/1.
func NaiveDateTimeBeginningOfDay(value any) any {
	return atPosition(position(value, "Date"), "NaiveDateTime", digitsOf(value))
}

// NaiveDateTimeEndOfDay is NaiveDateTime.end_of_day/1.
func NaiveDateTimeEndOfDay(value any) any {
	digits := digitsOf(value)
	return atPosition(position(value, "Date")+microsPerDay-powerOfTen(6-digits), "NaiveDateTime", digits)
}
