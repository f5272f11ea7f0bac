package ex

import (
	"context"
	"time"
)

// TimerSeconds is :timer.seconds/1.
func TimerSeconds(count any) any { return Multiply(1000, count) }

// TimerMinutes is :timer.minutes/1.
func TimerMinutes(count any) any { return Multiply(60_000, count) }

// TimerHours is :timer.hours/1.
func TimerHours(count any) any { return Multiply(3_600_000, count) }

// ToTimeout is to_timeout/1.
func ToTimeout(duration any) any {
	if duration == Atom("infinity") || IsInteger(duration) && GreaterEqual(duration, 0) {
		return duration
	}
	if StructName(duration) == "Duration" {
		return durationMilliseconds(duration.(Map))
	}
	milliseconds := map[Atom]int{"week": 604_800_000, "day": 86_400_000, "hour": 3_600_000, "minute": 60_000, "second": 1000, "millisecond": 1}
	total := any(0)
	for _, entry := range need[List](duration) {
		unit, amount := needPair(entry)
		name, _ := unit.(Atom)
		if !IsInteger(amount) || Less(amount, 0) || milliseconds[name] == 0 {
			panic(ArgumentError("timeout component " + Inspect(unit) + " is not valid"))
		}
		total = Add(total, Multiply(amount, milliseconds[name]))
		delete(milliseconds, name)
	}
	return total
}

// TimerSleep is Process.sleep/1 and :timer.sleep/1.
func TimerSleep(ctx context.Context, milliseconds any) any {
	var woken <-chan time.Time
	if milliseconds != Atom("infinity") {
		woken = time.After(time.Duration(needCount(milliseconds, 0)) * time.Millisecond)
	}
	select {
	case <-woken:
	case <-ctx.Done():
	}
	StopIfDone(ctx)
	return atomOk
}

// TimerTc is :timer.tc/1.
func TimerTc(function any) any {
	start := time.Now()
	result := Call(function)
	return Tuple{int(time.Since(start).Microseconds()), result}
}

var processStart = time.Now()

// SystemMonotonicTime is System.monotonic_time/0,1.
func SystemMonotonicTime(unit ...any) any {
	return SystemConvertTimeUnit(int(time.Since(processStart)), Atom("native"), optional(unit, 0, Atom("native")))
}

// SystemSystemTime is System.system_time/0,1 and System.os_time/0,1.
func SystemSystemTime(unit ...any) any {
	return SystemConvertTimeUnit(int(time.Now().UnixNano()), Atom("native"), optional(unit, 0, Atom("native")))
}

func durationMilliseconds(duration Map) any {
	for _, unit := range durationUnits[:2] {
		if duration.at(unit) != 0 {
			panic(ArgumentError("duration with a non-zero " + string(unit) + " cannot be reliably converted to timeouts"))
		}
	}
	return IntegerFloorDiv(fixedMicroseconds(duration), 1000)
}
