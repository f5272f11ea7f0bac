package ex

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

type ranked struct {
	key, item any
	index     int
}

func rankBy(items, function any) (rows []ranked) {
	for item := range Iterate(items) {
		rows = append(rows, ranked{Call(function, item), item, len(rows)})
	}
	return rows
}

// moduleOrder stands for module.compare/2.
func moduleOrder(module any) func(a, b any) int {
	name := Inspect(module)
	if !isCalendarStruct(name) {
		panic(NotPorted(name + ".compare/2"))
	}
	return func(a, b any) int { return cmp.Compare(position(a, name), position(b, name)) }
}

// sortOrder reads a sorter: a function, :asc, :desc, or a module such as Date.
func sortOrder(sorter any) func(a, b ranked) int {
	if IsFunction(sorter) {
		precedes := func(a, b ranked) int {
			answer := Call(sorter, a.key, b.key)
			if !IsBoolean(answer) {
				panic(CaseClauseError(answer))
			} else if answer == true {
				return -1
			}
			return 1
		}
		return func(a, b ranked) int {
			// Erlang always passes the earlier item first, which decides where ties go.
			if a.index < b.index {
				return precedes(a, b)
			}
			return -precedes(b, a)
		}
	}
	const ascending, descending = Atom("asc"), Atom("desc")
	direction, order := sorter, Compare
	if !is[Atom](sorter) {
		direction, sorter = needPair(sorter)
		require(direction == ascending || direction == descending)
	}
	if sorter != ascending && sorter != descending {
		order = moduleOrder(sorter)
	}
	if direction == descending {
		return func(a, b ranked) int { return order(b.key, a.key) }
	}
	return func(a, b ranked) int { return order(a.key, b.key) }
}

// EnumSort is Enum.sort/1,2.
func EnumSort(items any, sorter ...any) List { return EnumSortBy(items, Identity, sorter...) }

// EnumSortBy is Enum.sort_by/2,3.
func EnumSortBy(items, function any, sorter ...any) List {
	rows := rankBy(items, function)
	slices.SortStableFunc(rows, sortOrder(optional(sorter, 0, Atom("asc"))))
	list := make(List, len(rows))
	for i, row := range rows {
		list[i] = row.item
	}
	return list
}

// extreme returns the first least (sign -1) or greatest (1) item. Options: a sorter, a fallback, or both.
func extreme(rows []ranked, sign int, options []any) any {
	if len(rows) == 0 {
		if fallback := optional(options, max(len(options)-1, 0), nil); IsFunction(fallback, 0) {
			return Call(fallback)
		}
		panic(emptyError())
	}
	order := Compare
	switch sorter := optional(options, 0, nil); {
	case IsFunction(sorter, 2):
		order = func(challenger, best any) int {
			if Truthy(Call(sorter, best, challenger)) {
				return 0
			}
			return sign
		}
	case is[Atom](sorter):
		order = moduleOrder(sorter)
	}
	best := rows[0]
	for _, row := range rows[1:] {
		if order(row.key, best.key) == sign {
			best = row
		}
	}
	return best.item
}

// EnumMin is Enum.min/1,2,3.
func EnumMin(items any, options ...any) any { return EnumMinBy(items, Identity, options...) }

// EnumMax is Enum.max/1,2,3.
func EnumMax(items any, options ...any) any { return EnumMaxBy(items, Identity, options...) }

// EnumMinBy is Enum.min_by/2,3,4.
func EnumMinBy(items, function any, options ...any) any {
	return extreme(rankBy(items, function), -1, options)
}

// EnumMaxBy is Enum.max_by/2,3,4.
func EnumMaxBy(items, function any, options ...any) any {
	return extreme(rankBy(items, function), 1, options)
}

// EnumMinMax is Enum.min_max/1,2.
func EnumMinMax(items any, options ...any) any { return EnumMinMaxBy(items, Identity, options...) }

// EnumMinMaxBy is Enum.min_max_by/2,3,4.
func EnumMinMaxBy(items, function any, options ...any) any {
	rows, sorter := rankBy(items, function), optional(options, 0, nil)
	if len(rows) == 0 {
		return extreme(rows, 0, options)
	}
	if !IsFunction(sorter, 2) {
		return Pair(extreme(rows, -1, options), extreme(rows, 1, options))
	}
	least, greatest := rows[0], rows[0]
	for _, row := range rows[1:] {
		if Truthy(Call(sorter, row.key, least.key)) {
			least = row
		} else if Truthy(Call(sorter, greatest.key, row.key)) {
			greatest = row
		}
	}
	return Pair(least.item, greatest.item)
}

// EnumShuffle is Enum.shuffle/1.
func EnumShuffle(items any) List {
	list := slices.Clone(ToList(items))
	rand.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	return list
}

// EnumTakeRandom is Enum.take_random/2.
func EnumTakeRandom(items, count any) List {
	if Same(items, List{}) || count == 0 {
		return List{}
	}
	wanted, list := needCount(count, 0), EnumShuffle(items)
	return list[:min(wanted, len(list))]
}

// EnumRandom is Enum.random/1.
func EnumRandom(items any) any {
	if StructName(items) == "Range" {
		if size, ok := RangeSize(items).(int); ok && size > 0 {
			return Add(Field(items, "first"), Multiply(Field(items, "step"), rand.IntN(size)))
		}
	}
	list := ToList(items)
	if len(list) == 0 {
		panic(emptyError())
	}
	return list[rand.IntN(len(list))]
}
