package ex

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
