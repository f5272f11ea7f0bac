package ex

import (
	"iter"
	"slices"
)

// StreamRun is Stream.run/1.
func StreamRun(items any) any {
	for range Iterate(items) {
	}
	return atomOk
}

// relay makes a stream from items. Each walk calls start for a fresh step, which is given each
// item with a way to emit, and returns whether to go on.
func relay(items any, start func(emit func(any) bool) (step func(any) bool)) any {
	return NewStream(func(yield func(any) bool) { Iterate(items)(start(yield)) })
}

// keepPassing makes a stream of the items that pass a test, which is made afresh for each walk.
func keepPassing(items any, start func() (test func(any) bool)) any {
	return relay(items, func(emit func(any) bool) func(any) bool {
		test := start()
		return func(item any) bool { return !test(item) || emit(item) }
	})
}

func emitAll(items any, emit func(any) bool) bool {
	for item := range Iterate(items) {
		if !emit(item) {
			return false
		}
	}
	return true
}

func passes(test any) func(any) bool {
	return func(item any) bool { return Truthy(Call(test, item)) }
}

func fails(test any) func(any) any {
	return func(item any) any { return !Truthy(Call(test, item)) }
}

// StreamMap is Stream.map/2.
func StreamMap(items, function any) any {
	return relay(items, func(emit func(any) bool) func(any) bool {
		return func(item any) bool { return emit(Call(function, item)) }
	})
}

// StreamEach is Stream.each/2.
func StreamEach(items, function any) any {
	return StreamMap(items, func(item any) any {
		Call(function, item)
		return item
	})
}

// StreamFilter is Stream.filter/2.
func StreamFilter(items, test any) any {
	return keepPassing(items, func() func(any) bool { return passes(test) })
}

// StreamReject is Stream.reject/2.
func StreamReject(items, test any) any { return StreamFilter(items, fails(test)) }

// StreamFlatMap is Stream.flat_map/2.
func StreamFlatMap(items, function any) any {
	return relay(items, func(emit func(any) bool) func(any) bool {
		return func(item any) bool { return emitAll(Call(function, item), emit) }
	})
}

// StreamConcat is Stream.concat/1,2.
func StreamConcat(first any, second ...any) any {
	if len(second) > 0 {
		first = List{first, second[0]}
	}
	return StreamFlatMap(first, Identity)
}

// StreamTake is Stream.take/2.
func StreamTake(items, count any) any {
	wanted := needInt(count)
	return NewStream(func(yield func(any) bool) {
		if taken := 0; wanted > 0 {
			emitAll(items, func(item any) bool {
				taken++
				return yield(item) && taken < wanted
			})
		} else if wanted < 0 {
			list := ToList(items)
			emitAll(list[clampIndex(wanted, len(list)):], yield)
		}
	})
}

// StreamDrop is Stream.drop/2.
func StreamDrop(items, count any) any {
	unwanted := needInt(count)
	if unwanted >= 0 {
		return keepByIndex(items, func(index int) bool { return index >= unwanted })
	}
	return NewStream(func(yield func(any) bool) {
		list := ToList(items)
		emitAll(list[:clampIndex(unwanted, len(list))], yield)
	})
}

func keepByIndex(items any, test func(int) bool) any {
	return keepPassing(items, func() func(any) bool {
		index := -1
		return func(any) bool {
			index++
			return test(index)
		}
	})
}

// StreamTakeEvery is Stream.take_every/2.
func StreamTakeEvery(items, nth any) any {
	step := needCount(nth, 0)
	if step == 0 {
		return StreamTake(items, 0)
	}
	return keepByIndex(items, func(index int) bool { return index%step == 0 })
}

// StreamTakeWhile is Stream.take_while/2.
func StreamTakeWhile(items, test any) any {
	return relay(items, func(emit func(any) bool) func(any) bool {
		return func(item any) bool { return Truthy(Call(test, item)) && emit(item) }
	})
}

// StreamDropWhile is Stream.drop_while/2.
func StreamDropWhile(items, test any) any {
	return keepPassing(items, func() func(any) bool {
		started := false
		return func(item any) bool {
			started = started || !Truthy(Call(test, item))
			return started
		}
	})
}

// StreamChunkEvery is Stream.chunk_every/2,3,4.
func StreamChunkEvery(items, count any, rest ...any) any {
	size, step, leftover := needCount(count, 1), needCount(optional(rest, 0, count), 1), optional(rest, 1, List{})
	return NewStream(func(yield func(any) bool) {
		chunk, skip := List{}, 0
		for item := range Iterate(items) {
			if skip--; skip >= 0 {
				continue
			}
			if chunk = append(chunk, item); len(chunk) == size {
				if !yield(chunk) {
					return
				}
				chunk, skip = slices.Clone(chunk[min(step, size):]), step-size
			}
		}
		if len(chunk) > 0 && leftover != Atom("discard") {
			yield(append(chunk, ToList(StreamTake(leftover, size-len(chunk)))...))
		}
	})
}

// StreamChunkBy is Stream.chunk_by/2.
func StreamChunkBy(items, function any) any {
	return NewStream(func(yield func(any) bool) {
		var chunk List
		var previous any
		for item := range Iterate(items) {
			current := Call(function, item)
			if chunk != nil && !Same(current, previous) {
				if !yield(chunk) {
					return
				}
				chunk = nil
			}
			chunk, previous = append(chunk, item), current
		}
		if chunk != nil {
			yield(chunk)
		}
	})
}

// StreamUniqBy is Stream.uniq_by/2.
func StreamUniqBy(items, function any) any {
	return keepPassing(items, func() func(any) bool {
		var seen Map
		return func(item any) bool {
			before := seen.Len()
			seen = seen.Put(Call(function, item), nil)
			return seen.Len() > before
		}
	})
}

// StreamUniq is Stream.uniq/1.
func StreamUniq(items any) any { return StreamUniqBy(items, Identity) }

// StreamDedupBy is Stream.dedup_by/2.
func StreamDedupBy(items, function any) any {
	return keepPassing(items, func() func(any) bool {
		previous := Missing
		return func(item any) bool {
			before := previous
			previous = Call(function, item)
			return !Same(previous, before)
		}
	})
}

// StreamDedup is Stream.dedup/1.
func StreamDedup(items any) any { return StreamDedupBy(items, Identity) }

// StreamWithIndex is Stream.with_index/1,2.
func StreamWithIndex(items any, offset ...any) any {
	first := optional(offset, 0, 0)
	require(IsInteger(first))
	return StreamZip(items, StreamIterate(first, func(index any) any { return Add(index, 1) }))
}

// StreamZip is Stream.zip/1,2.
func StreamZip(first any, second ...any) any {
	if len(second) > 0 {
		first = List{first, second[0]}
	}
	return NewStream(func(yield func(any) bool) {
		var pulls []func() (any, bool)
		for source := range Iterate(first) {
			pull, stop := iter.Pull(Iterate(source))
			defer stop()
			pulls = append(pulls, pull)
		}
		for more := len(pulls) > 0; more; {
			row := make(List, len(pulls))
			for i, pull := range pulls {
				if row[i], more = pull(); !more {
					return
				}
			}
			more = yield(NewTuple(row...))
		}
	})
}

// leadingOptional reads arguments of which the first may be left out, as in Enum.reduce/2,3.
func leadingOptional(fallback, first any, rest []any) (any, any) {
	if len(rest) == 0 {
		return fallback, first
	}
	return first, rest[0]
}

func fold(total, item, function any) any {
	if total == Missing {
		return item
	}
	return Call(function, item, total)
}

// StreamScan is Stream.scan/2,3.
func StreamScan(items, first any, rest ...any) any {
	return relay(items, func(emit func(any) bool) func(any) bool {
		total, function := leadingOptional(Missing, first, rest)
		return func(item any) bool {
			total = fold(total, item, function)
			return emit(total)
		}
	})
}

// StreamCycle is Stream.cycle/1.
func StreamCycle(items any) any {
	return NewStream(func(yield func(any) bool) {
		for empty := true; ; empty = true {
			for item := range Iterate(items) {
				if empty = false; !yield(item) {
					return
				}
			}
			if empty {
				panic(ArgumentError("cannot cycle over an empty enumerable"))
			}
		}
	})
}

// StreamIterate is Stream.iterate/2.
func StreamIterate(first, function any) any {
	return NewStream(func(yield func(any) bool) {
		for value := first; yield(value); {
			value = Call(function, value)
		}
	})
}

// StreamRepeatedly is Stream.repeatedly/1.
func StreamRepeatedly(function any) any {
	return NewStream(func(yield func(any) bool) {
		for yield(Call(function)) {
		}
	})
}

// splitStep returns the two halves of what a reducer returned.
func splitStep(step any) (first, second any) {
	if _, ok := TupleOf(step, 2); !ok {
		panic(CaseClauseError(step))
	}
	return needPair(step)
}

// StreamUnfold is Stream.unfold/2.
func StreamUnfold(first, function any) any {
	return NewStream(func(yield func(any) bool) {
		for step := Call(function, first); step != nil; {
			item, state := splitStep(step)
			if !yield(item) {
				return
			}
			step = Call(function, state)
		}
	})
}

const atomHalt Atom = "halt"

// StreamTransform is Stream.transform/3.
func StreamTransform(items, first, function any) any {
	return relay(items, func(emit func(any) bool) func(any) bool {
		state := first
		return func(item any) bool {
			var emitted any
			emitted, state = splitStep(Call(function, item, state))
			return emitted != atomHalt && emitAll(emitted, emit)
		}
	})
}

// StreamResource is Stream.resource/3.
func StreamResource(start, advance, finish any) any {
	return NewStream(func(yield func(any) bool) {
		state := Call(start)
		defer func() { Call(finish, state) }()
		for emitted := any(List{}); emitted != atomHalt && emitAll(emitted, yield); {
			emitted, state = splitStep(Call(advance, state))
		}
	})
}

// StreamFromIndex is Stream.from_index/0,1.
func StreamFromIndex(start ...any) any {
	first := optional(start, 0, 0)
	if IsFunction(first) {
		return StreamMap(StreamFromIndex(), first)
	}
	require(IsInteger(first))
	return StreamIterate(first, func(index any) any { return Add(index, 1) })
}
