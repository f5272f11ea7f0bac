package ex

import "slices"

// Erlang's :queue is a pair of the newest items, reversed, and the oldest.

func queueHalves(queue any) (rear, front List) {
	halves, ok := TupleOf(queue, 2)
	if !ok || !IsList(halves[0]) || !IsList(halves[1]) {
		panic(argumentError())
	}
	return halves[0].(List), halves[1].(List)
}

// QueueNew is :queue.new/0.
func QueueNew() any { return QueueFromList(List{}) }

// QueueFromList is :queue.from_list/1.
func QueueFromList(items any) any {
	Length(items)
	return Tuple{List{}, items}
}

// QueueToList is :queue.to_list/1.
func QueueToList(queue any) List {
	rear, front := queueHalves(queue)
	items := slices.Concat(front, rear)
	slices.Reverse(items[len(front):])
	return items
}

// QueueIn is :queue.in/2.
func QueueIn(item, queue any) any {
	rear, front := queueHalves(queue)
	return Tuple{Cons(item, rear), front}
}

// QueueOut is :queue.out/1.
func QueueOut(queue any) any {
	rear, front := queueHalves(queue)
	if len(front) == 0 {
		rear, front = List{}, QueueToList(queue)
	}
	if len(front) == 0 {
		return Tuple{Atom("empty"), queue}
	}
	return Tuple{Tuple{Atom("value"), front[0]}, Tuple{rear, front[1:]}}
}
