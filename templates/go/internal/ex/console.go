package ex

import (
	"fmt"
	"os"
)

// IOWrite is IO.write/1,2.
func IOWrite(first any, rest ...any) any {
	switch device, item := leadingOptional(Atom("stdio"), first, rest); device {
	case Atom("stdio"):
		fmt.Print(Text(item))
	case Atom("stderr"):
		fmt.Fprint(os.Stderr, Text(item))
	default:
		panic(NotPorted("writing to the device " + Inspect(device)))
	}
	return atomOk
}

// IOPuts is IO.puts/1,2.
func IOPuts(first any, rest ...any) any {
	device, item := leadingOptional(Atom("stdio"), first, rest)
	return IOWrite(device, Text(item)+"\n")
}

// IOInspect is IO.inspect/1,2.
func IOInspect(item any, options ...any) any {
	label, rest := needPair(KeywordPop(optional(options, 0, List{}), Atom("label")))
	if label != nil {
		label = Text(label) + ": "
	}
	IOPuts(Text(label) + Inspect(item, rest))
	return item
}
