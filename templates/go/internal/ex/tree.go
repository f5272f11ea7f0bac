package ex

import (
	"context"
	"iter"
)

// Map is an immutable map whose keys are in Elixir's order. The zero value is empty.
//
// It is a balanced tree, so that Put shares all but one path with the map it was called on.
type Map struct{ root *node }

type node struct {
	key, value   any
	left, right  *node
	size, height int
	stop         *context.Context // on the root of a Stoppable range or stream
}

// NewMap builds a map from alternating keys and values. The values go through Term.
func NewMap(entries ...any) Map {
	var m Map
	for i := 0; i < len(entries); i += 2 {
		m = m.Put(entries[i], Term(entries[i+1]))
	}
	return m
}

// Len returns the number of keys.
func (m Map) Len() int { return m.root.count() }

// Get returns the value under key, and whether there is one.
func (m Map) Get(key any) (any, bool) {
	for n := m.root; n != nil; {
		switch order := compare(key, n.key, true); {
		case order < 0:
			n = n.left
		case order > 0:
			n = n.right
		default:
			return known(n.value), true
		}
	}
	return nil, false
}

// Put returns a map that also holds value under key.
func (m Map) Put(key, value any) Map { return Map{m.root.put(key, value)} }

// Delete returns a map without key.
func (m Map) Delete(key any) Map { return Map{m.root.remove(key)} }

// All yields each key and value in order.
func (m Map) All() iter.Seq2[any, any] {
	return func(yield func(any, any) bool) { m.root.walk(yield) }
}

// String returns the map as Elixir would print it.
func (m Map) String() string { return Inspect(m) }

// at reads a struct's field.
func (m Map) at(field Atom) any {
	value, _ := m.Get(field)
	return value
}

func (m Map) intAt(field Atom) int { return needInt(m.at(field)) }

// with sets fields, given as alternating names and values.
func (m Map) with(fields ...any) Map {
	for _, entry := range Keyword(fields...) {
		name, value := needPair(entry)
		m = m.Put(name, value)
	}
	return m
}

func (m Map) merge(other Map) Map {
	for key, value := range other.All() {
		m = m.Put(key, value)
	}
	return m
}

func (m Map) collect(pick func(key, value any) any) List {
	list := make(List, 0, m.Len())
	for key, value := range m.All() {
		list = append(list, pick(key, value))
	}
	return list
}

func (m Map) keys() List   { return m.collect(func(key, _ any) any { return key }) }
func (m Map) values() List { return m.collect(func(_, value any) any { return value }) }
func (m Map) pairs() List  { return m.collect(Pair) }

func (n *node) count() int {
	if n == nil {
		return 0
	}
	return n.size
}

func (n *node) depth() int {
	if n == nil {
		return 0
	}
	return n.height
}

func (n *node) between(left, right *node) *node {
	size, height := left.count()+right.count()+1, max(left.depth(), right.depth())+1
	return &node{n.key, n.value, left, right, size, height, nil}
}

// balanced is between, with the rotations of an AVL tree.
func (n *node) balanced(left, right *node) *node {
	switch {
	case left.depth() > right.depth()+1:
		if inner := left.right; inner.depth() > left.left.depth() {
			return inner.between(left.between(left.left, inner.left), n.between(inner.right, right))
		}
		return left.between(left.left, n.between(left.right, right))
	case right.depth() > left.depth()+1:
		if inner := right.left; inner.depth() > right.right.depth() {
			return inner.between(n.between(left, inner.left), right.between(inner.right, right.right))
		}
		return right.between(n.between(left, right.left), right.right)
	}
	return n.between(left, right)
}

func (n *node) put(key, value any) *node {
	if n == nil {
		return &node{key: key, value: value, size: 1, height: 1}
	}
	switch order := compare(key, n.key, true); {
	case order < 0:
		return n.balanced(n.left.put(key, value), n.right)
	case order > 0:
		return n.balanced(n.left, n.right.put(key, value))
	}
	return &node{n.key, value, n.left, n.right, n.size, n.height, nil}
}

func (n *node) remove(key any) *node {
	if n == nil {
		return nil
	}
	switch order := compare(key, n.key, true); {
	case order < 0:
		return n.balanced(n.left.remove(key), n.right)
	case order > 0:
		return n.balanced(n.left, n.right.remove(key))
	case n.right == nil:
		return n.left
	}
	next := n.right
	for next.left != nil {
		next = next.left
	}
	return next.balanced(n.left, n.right.remove(next.key))
}

func (n *node) walk(yield func(any, any) bool) bool {
	return n == nil || n.left.walk(yield) && yield(n.key, n.value) && n.right.walk(yield)
}

func fromPairs(pairs List) (m Map) {
	for _, entry := range pairs {
		if _, ok := TupleOf(entry, 2); !ok {
			panic(argumentError())
		}
		m = m.Put(needPair(entry))
	}
	return m
}
