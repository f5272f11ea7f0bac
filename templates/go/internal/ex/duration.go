package ex

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	durationUnits = []Atom{"year", "month", "week", "day", "hour", "minute", "second", "microsecond"}
	wholeUnits    = durationUnits[:7]
)

// DurationNewOrRaise is Duration.new!/1.
func DurationNewOrRaise(units any) any { return durationOf(units, durationUnits) }

func durationOf(units any, allowed []Atom) Map {
	if StructName(units) == "Duration" {
		return units.(Map)
	}
	duration := NewStruct("Duration", "microsecond", Tuple{0, 0})
	for _, unit := range wholeUnits {
		duration = duration.Put(unit, 0)
	}
	for entry := range Iterate(units) {
		unit, amount := needPair(entry)
		if name, _ := unit.(Atom); !slices.Contains(allowed, name) {
			expected := strings.ReplaceAll(strings.Trim(fmt.Sprintf("%s", allowed), "[]"), " ", ", :")
			panic(ArgumentError("unknown unit " + Inspect(unit) + ". Expected :" + expected))
		}
		fits := IsInteger(amount)
		if parts, ok := TupleOf(amount, 2); unit == Atom("microsecond") {
			fits = ok && IsInteger(parts[0]) && Member(parts[1], NewRange(0, 6))
		}
		if !fits {
			panic(ArgumentError("unsupported value " + Inspect(amount) + " for " + Inspect(unit)))
		}
		duration = duration.Put(unit, amount)
	}
	return duration
}

// DurationAdd is Duration.add/2.
func DurationAdd(left, right any) any {
	sum, more := needStruct(left, "Duration"), needStruct(right, "Duration")
	for _, unit := range wholeUnits {
		sum = sum.Put(unit, Add(sum.at(unit), more.at(unit)))
	}
	first, firstDigits := needPair(sum.at("microsecond"))
	second, digits := needPair(more.at("microsecond"))
	return sum.with("microsecond", Tuple{Add(first, second), Max(firstDigits, digits)})
}

// DurationMultiply is Duration.multiply/2.
func DurationMultiply(duration, factor any) any {
	product := needStruct(duration, "Duration")
	require(IsInteger(factor))
	for _, unit := range wholeUnits {
		product = product.Put(unit, Multiply(product.at(unit), factor))
	}
	fraction, digits := needPair(product.at("microsecond"))
	return product.with("microsecond", Tuple{Multiply(fraction, factor), digits})
}

// DurationNegate is Duration.negate/1.
func DurationNegate(duration any) any { return DurationMultiply(duration, -1) }

// DurationSubtract is Duration.subtract/2.
func DurationSubtract(left, right any) any { return DurationAdd(left, DurationNegate(right)) }

// fixedMicroseconds is the length of all but a duration's years and months.
func fixedMicroseconds(duration Map) any {
	total, _ := needPair(duration.at("microsecond"))
	for unit, seconds := range map[Atom]int{"week": 604_800, "day": 86_400, "hour": 3600, "minute": 60, "second": 1} {
		total = Add(total, Multiply(duration.at(unit), seconds*microsPerSecond))
	}
	return total
}

// shiftTime moves by months first, keeping within the month reached; then by the units of fixed length.
func shiftTime(value, units any, kind string) any {
	start, allowed := needCalendar(value, kind), durationUnits
	switch kind {
	case "Date":
		allowed = allowed[:4]
	case "Time":
		allowed = allowed[4:]
	}
	duration := durationOf(units, allowed)
	fraction, digits := fractionOf(duration)
	for _, unit := range durationUnits {
		if !slices.Contains(allowed, unit) && duration.with("microsecond", fraction).at(unit) != 0 {
			panic(ArgumentError("cannot shift a " + kind + " by " + Inspect(duration)))
		}
	}
	offset := fixedMicroseconds(duration)
	if kind == "Time" {
		offset = Rem(offset, microsPerDay)
	} else {
		months := needInt(Add(Multiply(duration.at("year"), 12), duration.at("month")))
		year, month := floorDivMod(start.intAt("year")*12+start.intAt("month")-1+months, 12)
		if max(year, -year) > 9999 {
			panic(NotPorted("a year beyond 9999"))
		}
		start = start.with("year", year, "month", month+1, "day", min(start.intAt("day"), daysInMonth(year, month+1)))
	}
	end := position(start, kind) + needInt(offset)
	if kind != "Date" && fraction == 0 {
		digits = digitsOf(start)
	}
	if kind == "DateTime" {
		return inZone(end, start.at("time_zone"), digits)
	}
	return atPosition(end, kind, digits)
}

var (
	durationForm     = regexp.MustCompile(`(?s)^([+-]?)P(.+)$`)
	durationDatePart = regexp.MustCompile(`^(?:([+-]?\d+)Y)?(?:([+-]?\d+)M)?(?:([+-]?\d+)W)?(?:([+-]?\d+)D)?$`)
	durationTimePart = regexp.MustCompile(`^(?:([+-]?\d+)H)?(?:([+-]?\d+)M)?(?:([+-]?\d+)(?:[.,](\d+))?S)?$`)
)

// DurationFromIso8601 is Duration.from_iso8601/1.
func DurationFromIso8601(written any) any {
	found := durationForm.FindStringSubmatch(need[string](written))
	if found == nil {
		return Error{Atom("invalid_duration")}
	}
	dateText, timeText, hasTime := strings.Cut(found[2], "T")
	date, clock := durationDatePart.FindStringSubmatch(dateText), durationTimePart.FindStringSubmatch(timeText)
	if date == nil || hasTime && timeText == "" {
		return Error{Atom("invalid_date_component")}
	}
	if clock == nil {
		return Error{Atom("invalid_time_component")}
	}
	duration, parts := durationOf(List{}, nil), slices.Concat(date[1:], clock[1:])
	for i, unit := range wholeUnits {
		if parts[i] != "" {
			duration = duration.Put(unit, BigInt(parts[i]))
		}
	}
	fraction := BigInt((parts[7] + "000000")[:6])
	if strings.HasPrefix(parts[6], "-") {
		fraction = Negate(fraction)
	}
	duration = duration.with("microsecond", Tuple{fraction, min(len(parts[7]), 6)})
	if found[1] == "-" {
		return Ok{DurationNegate(duration)}
	}
	return Ok{duration}
}

// DurationFromIso8601OrRaise is Duration.from_iso8601!/1.
func DurationFromIso8601OrRaise(written any) any {
	result := DurationFromIso8601(written)
	if failed, ok := result.(Error); ok {
		panic(ArgumentError(`failed to parse duration "` + Text(written) + `". reason: ` + Inspect(failed.Reason)))
	}
	return result.(Ok).Value
}

// writtenAmounts has those of these units that are not zero, with the fraction among the seconds.
func writtenAmounts(value any, units []Atom, symbol func(Atom) string) (parts []string) {
	duration := needStruct(value, "Duration")
	fraction, digits := needPair(duration.at("microsecond"))
	for _, unit := range units {
		amount := duration.at(unit)
		if amount == 0 && (unit != "second" || fraction == 0) {
			continue
		}
		written := Text(amount)
		if unit == "second" && digits != 0 {
			total := Add(Multiply(amount, microsPerSecond), fraction)
			decimals := fmt.Sprintf("%06d", Rem(Abs(total), microsPerSecond))
			if written = Text(Div(Abs(total), microsPerSecond)) + "." + decimals[:needInt(digits)]; Less(total, 0) {
				written = "-" + written
			}
		}
		parts = append(parts, written+symbol(unit))
	}
	return parts
}

// DurationToIso8601 is Duration.to_iso8601/1.
func DurationToIso8601(duration any) string {
	initial := func(unit Atom) string { return strings.ToUpper(string(unit[:1])) }
	date := strings.Join(writtenAmounts(duration, wholeUnits[:4], initial), "")
	clock := strings.Join(writtenAmounts(duration, wholeUnits[4:], initial), "")
	if date+clock == "" {
		return "PT0S"
	}
	return "P" + date + strings.TrimSuffix("T"+clock, "T")
}

// DurationToString is Duration.to_string/1,2.
func DurationToString(duration any, options ...any) string {
	chosen := needOptions(optional(options, 0, List{}), "units", "separator")
	usual := Keyword("year", "a", "month", "mo", "week", "wk", "day", "d", "hour", "h", "minute", "min", "second", "s")
	symbol := func(unit Atom) string { return Text(Or(Get(chosen["units"], unit), Get(usual, unit))) }
	parts := writtenAmounts(duration, wholeUnits, symbol)
	if len(parts) == 0 {
		return "0" + symbol("second")
	}
	return strings.Join(parts, Text(Or(chosen["separator"], " ")))
}
