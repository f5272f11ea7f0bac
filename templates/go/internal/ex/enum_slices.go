package ex

// EnumTake is Enum.take/2.
func EnumTake(items, count any) List { return ToList(StreamTake(items, count)) }

// EnumDrop is Enum.drop/2.
func EnumDrop(items, count any) List { return ToList(StreamDrop(items, count)) }

// EnumTakeWhile is Enum.take_while/2.
func EnumTakeWhile(items, test any) List { return ToList(StreamTakeWhile(items, test)) }

// EnumDropWhile is Enum.drop_while/2.
func EnumDropWhile(items, test any) List { return ToList(StreamDropWhile(items, test)) }

// EnumTakeEvery is Enum.take_every/2.
func EnumTakeEvery(items, nth any) List { return ToList(StreamTakeEvery(items, nth)) }

// EnumDropEvery is Enum.drop_every/2.
func EnumDropEvery(items, nth any) List {
	if needInt(nth) == 1 || Same(items, List{}) {
		return List{}
	}
	step := needCount(nth, 0)
	return ToList(keepByIndex(items, func(index int) bool { return step == 0 || index%step != 0 }))
}

// EnumChunkEvery is Enum.chunk_every/2,3,4.
func EnumChunkEvery(items, count any, rest ...any) List {
	return ToList(StreamChunkEvery(items, count, rest...))
}

// EnumChunkBy is Enum.chunk_by/2.
func EnumChunkBy(items, function any) List { return ToList(StreamChunkBy(items, function)) }

// EnumChunkWhile is Enum.chunk_while/4.
func EnumChunkWhile(items, state, function, finish any) List {
	chunks := List{}
	advance := func(result any) (more bool) {
		step := tupleArgument(result, 1)
		require(len(step) == 2 || len(step) == 3)
		chunks, state = append(chunks, step[1:len(step)-1]...), step[len(step)-1]
		return step[0] != atomHalt
	}
	emitAll(items, func(item any) bool { return advance(Call(function, item, state)) })
	advance(Call(finish, state))
	return chunks
}

// EnumSlice is Enum.slice/2,3.
func EnumSlice(items, start any, amount ...any) List {
	if len(amount) > 0 && (needInt(start) >= 0 || amount[0] == 0) {
		return EnumTake(StreamDrop(items, start), needCount(amount[0], 0))
	}
	return sliceOf(ToList(items), start, amount)
}

// EnumSplit is Enum.split/2.
func EnumSplit(items, count any) any {
	index, list := needInt(count), ToList(items)
	return Tuple{list[:clampIndex(index, len(list))], list[clampIndex(index, len(list)):]}
}

// EnumSplitWhile is Enum.split_while/2.
func EnumSplitWhile(items, test any) any {
	list := ToList(items)
	return EnumSplit(list, len(EnumTakeWhile(list, test)))
}

// EnumSplitWith is Enum.split_with/2.
func EnumSplitWith(items, test any) any {
	passed, failed := List{}, List{}
	for item := range Iterate(items) {
		if Truthy(Call(test, item)) {
			passed = append(passed, item)
		} else {
			failed = append(failed, item)
		}
	}
	return Tuple{passed, failed}
}

// EnumAt is Enum.at/2,3.
func EnumAt(items, index any, fallback ...any) any {
	if needInt(index) >= 0 && !IsList(items) {
		items = StreamTake(items, Add(index, 1))
	}
	list := ToList(items)
	if place, ok := resolveIndex(list, index); ok {
		return list[place]
	}
	return optional(fallback, 0, nil)
}

// EnumFetch is Enum.fetch/2.
func EnumFetch(items, index any) any { return okOrError(EnumAt(items, index, Missing)) }

// EnumFetchOrRaise is Enum.fetch!/2.
func EnumFetchOrRaise(items, index any) any {
	found := EnumAt(items, index, Missing)
	if found == Missing {
		panic(Raise(Module("Enum.OutOfBoundsError")))
	}
	return found
}
