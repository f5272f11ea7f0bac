package ex

import (
	"slices"
	"sync"
	"time"
	_ "time/tzdata" // A container may have no time zone database of its own.
)

// Times here are microseconds, as position counts them.

var locations sync.Map

// location returns the IANA zone of that name, or nil.
func location(zone any) *time.Location {
	if cached, ok := locations.Load(need[string](zone)); ok {
		return cached.(*time.Location)
	}
	loaded, err := time.LoadLocation(zone.(string))
	if err != nil || zone == "" || zone == "Local" {
		return nil
	}
	locations.Store(zone, loaded)
	return loaded
}

func timeAt(instant int, zone any) time.Time {
	if location(zone) == nil {
		panic(NotPorted("the time zone " + Inspect(zone)))
	}
	return time.UnixMicro(int64(instant - unixEpoch)).In(location(zone))
}

func offsetAt(instant int, zone any) int {
	_, seconds := timeAt(instant, zone).Zone()
	return seconds * microsPerSecond
}

// inZone returns the DateTime of an instant.
func inZone(instant int, zone any, digits int) Map {
	return withZone(atPosition(instant+offsetAt(instant, zone), "DateTime", digits), timeAt(instant, zone))
}

// instantsOf returns when the zone's clocks show a time: never in a gap, twice when they are set back.
func instantsOf(wallClock int, zone any) (instants []int) {
	for _, nearby := range []int{wallClock - microsPerDay, wallClock + microsPerDay} {
		if instant := wallClock - offsetAt(nearby, zone); instant+offsetAt(instant, zone) == wallClock {
			instants = append(instants, instant)
		}
	}
	return slices.Compact(instants)
}

func endOfGap(wallClock int, zone any) int {
	_, end := timeAt(wallClock-microsPerDay, zone).ZoneBounds()
	return unixEpoch + int(end.UnixMicro())
}
