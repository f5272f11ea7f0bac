package ex

var unknownZone = Error{Atom("time_zone_not_found")}

// DateTimeShiftZone is DateTime.shift_zone/2.
func DateTimeShiftZone(value, zone any) any {
	instant := position(value, "DateTime")
	if location(zone) == nil {
		return unknownZone
	}
	return Ok{inZone(instant, zone, digitsOf(value))}
}

// DateTimeShiftZoneOrRaise is DateTime.shift_zone!/2.
func DateTimeShiftZoneOrRaise(value, zone any) any {
	return unwrapCalendar(DateTimeShiftZone(value, zone), "shift "+Inspect(value)+" to "+Inspect(zone)+" time zone")
}

// DateTimeNow is DateTime.now/1.
func DateTimeNow(zone any) any { return DateTimeShiftZone(DateTimeUtcNow(), zone) }

// DateTimeNowOrRaise is DateTime.now!/1.
func DateTimeNowOrRaise(zone any) any { return DateTimeShiftZoneOrRaise(DateTimeUtcNow(), zone) }

// DateTimeFromNaive is DateTime.from_naive/2.
func DateTimeFromNaive(value, zone any) any {
	wallClock := position(value, "NaiveDateTime")
	if location(zone) == nil {
		return unknownZone
	}
	switch instants, digits := instantsOf(wallClock, zone), digitsOf(value); len(instants) {
	case 1:
		return Ok{inZone(instants[0], zone, digits)}
	case 2:
		return Tuple{Atom("ambiguous"), inZone(instants[0], zone, digits), inZone(instants[1], zone, digits)}
	}
	end := endOfGap(wallClock, zone)
	return Tuple{Atom("gap"), inZone(end-1, zone, 6), inZone(end, zone, 0)}
}

// DateTimeFromNaiveOrRaise is DateTime.from_naive!/2.
func DateTimeFromNaiveOrRaise(value, zone any) any {
	result := DateTimeFromNaive(value, zone)
	if unclear, ok := result.(Tuple); ok {
		result = Error{unclear[0]}
	}
	return unwrapCalendar(result, "build datetime")
}

// DateTimeNew is DateTime.new/2,3.
func DateTimeNew(date, clock any, zone ...any) any {
	return DateTimeFromNaive(NaiveDateTimeNewOrRaise(date, clock), optional(zone, 0, "Etc/UTC"))
}

// DateTimeNewOrRaise is DateTime.new!/2,3.
func DateTimeNewOrRaise(date, clock any, zone ...any) any {
	return DateTimeFromNaiveOrRaise(NaiveDateTimeNewOrRaise(date, clock), optional(zone, 0, "Etc/UTC"))
}

// DateTimeFromIso8601 is DateTime.from_iso8601/1.
func DateTimeFromIso8601(written any) any {
	result, offset := parseISO(written, "NaiveDateTime")
	local, ok := result.(Ok)
	if !ok {
		return result
	}
	if offset == nil {
		return Error{Atom("missing_offset")}
	}
	return Tuple{atomOk, DateTimeAdd(inUTC(local.Value.(Map)), Negate(offset)), offset}
}

// DateTimeFromUnix is DateTime.from_unix/1,2.
func DateTimeFromUnix(count any, unit ...any) any {
	const firstSecond, lastSecond = -377_705_116_800, 253_402_300_799
	require(IsInteger(count))
	parts := perSecond(optional(unit, 0, 1))
	if seconds := needInt(IntegerFloorDiv(count, parts)); seconds < firstSecond || seconds > lastSecond {
		return Error{Atom("invalid_unix_time")}
	}
	microseconds := needInt(SystemConvertTimeUnit(count, parts, microsPerSecond))
	return Ok{atPosition(unixEpoch+microseconds, "DateTime", min(len(Text(parts))-1, 6))}
}

// DateTimeFromUnixOrRaise is DateTime.from_unix!/1,2.
func DateTimeFromUnixOrRaise(count any, unit ...any) any {
	result, ok := DateTimeFromUnix(count, unit...).(Ok)
	if !ok {
		panic(ArgumentError("invalid Unix time " + Text(count)))
	}
	return result.Value
}

// DateTimeToUnix is DateTime.to_unix/1,2.
func DateTimeToUnix(value any, unit ...any) any {
	return SystemConvertTimeUnit(position(value, "DateTime")-unixEpoch, microsPerSecond, optional(unit, 0, 1))
}

// DateTimeToNaive is DateTime.to_naive/1.
func DateTimeToNaive(value any) any {
	return convertCalendar(needCalendar(value, "DateTime"), "NaiveDateTime")
}

// DateTimeToDate is DateTime.to_date/1.
func DateTimeToDate(value any) any {
	return convertCalendar(needCalendar(value, "DateTime"), "Date")
}

// DateTimeToTime is DateTime.to_time/1.
func DateTimeToTime(value any) any {
	return convertCalendar(needCalendar(value, "DateTime"), "Time")
}

// DateTimeUtcNow is DateTime.utc_now/0,1.
func DateTimeUtcNow(unit ...any) any { return currentTime("DateTime", unit) }

// DateTimeAdd is DateTime.add/2,3.
func DateTimeAdd(value, amount any, unit ...any) any {
	return addTime(value, amount, unit, "DateTime")
}

// DateTimeDiff is DateTime.diff/2,3.
func DateTimeDiff(left, right any, unit ...any) any {
	return diffTime(left, right, unit, "DateTime")
}

// DateTimeTruncate is DateTime.truncate/2.
func DateTimeTruncate(value, unit any) any { return truncateTime(value, unit, "DateTime") }

// DateTimeCompare is DateTime.compare/2.
func DateTimeCompare(left, right any) any { return orderAtom(orderOf(left, right, "DateTime")) }

// DateTimeAfter is DateTime.after?/2.
func DateTimeAfter(left, right any) bool { return orderOf(left, right, "DateTime") > 0 }

// DateTimeBefore is DateTime.before?/2.
func DateTimeBefore(left, right any) bool { return orderOf(left, right, "DateTime") < 0 }

func zoned(value any) Map {
	if HasKey(value, Atom("calendar")) && !HasKey(value, Atom("utc_offset")) {
		panic(MatchError(value))
	}
	return needCalendar(value, "DateTime")
}

// DateTimeToIso8601 is DateTime.to_iso8601/1,2.
func DateTimeToIso8601(value any, layout ...any) string {
	return toISO(zoned(value), layout, "DateTime")
}

// DateTimeToString is DateTime.to_string/1.
func DateTimeToString(value any) string { return Text(zoned(value)) }

// DateTimeShift is DateTime.shift/2.
func DateTimeShift(value, duration any) any { return shiftTime(value, duration, "DateTime") }
