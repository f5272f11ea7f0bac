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
