package ex

import "iter"

func newSet(members iter.Seq[any]) Map {
	var m Map
	for member := range members {
		m = m.Put(member, List{})
	}
	return setOf(m)
}

func setOf(members Map) Map { return NewStruct("MapSet", "map", members, "version", 2) }
