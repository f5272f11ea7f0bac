package ex

// clampIndex turns an index, which may count from the end, into a place between 0 and size.
func clampIndex(index, size int) int {
	if index < 0 {
		index += size
	}
	return min(max(index, 0), size)
}

// resolveIndex returns the place of the item at index, and whether there is one.
func resolveIndex(list List, index any) (int, bool) {
	i := needInt(index)
	return clampIndex(i, len(list)), i >= -len(list) && i < len(list)
}

// sliceOf is slice(start, amount), or slice(range) when there is no amount.
func sliceOf(list List, start any, amount []any) List {
	if len(amount) > 0 {
		from := clampIndex(needInt(start), len(list))
		return list[from:min(from+needCount(amount[0], 0), len(list))]
	}
	bounds := needStruct(start, "Range")
	first, last, step := bounds.intAt("first"), bounds.intAt("last"), bounds.intAt("step")
	if step < 0 && (step != -1 || first <= last) {
		panic(ArgumentError("slice/2 does not accept ranges with negative steps, got: " + Inspect(start)))
	}
	if last < 0 {
		last += len(list)
	}
	taken := List{}
	for i := clampIndex(first, len(list)); i <= last && i < len(list); i += max(step, 1) {
		taken = append(taken, list[i])
	}
	return taken
}
