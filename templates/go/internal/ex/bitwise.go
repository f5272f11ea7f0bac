package ex

import "math/big"

// BitwiseBand is Bitwise.band/2.
func BitwiseBand(left, right any) any { return shrink(new(big.Int).And(toBig(left), toBig(right))) }

// BitwiseBor is Bitwise.bor/2.
func BitwiseBor(left, right any) any { return shrink(new(big.Int).Or(toBig(left), toBig(right))) }

// BitwiseBxor is Bitwise.bxor/2.
func BitwiseBxor(left, right any) any { return shrink(new(big.Int).Xor(toBig(left), toBig(right))) }

// BitwiseBnot is Bitwise.bnot/1.
func BitwiseBnot(value any) any { return shrink(new(big.Int).Not(toBig(value))) }

// BitwiseBsl is Bitwise.bsl/2.
func BitwiseBsl(value, count any) any {
	// Erlang's integers end near this many bits.
	const widest = 1 << 25
	switch number, places := toBig(value), needInt(shrink(toBig(count))); {
	case value == 0:
		return 0
	case places < 0:
		return shrink(new(big.Int).Rsh(number, uint(-places)))
	case places > widest:
		panic(failure("SystemLimitError", "message", "a system limit has been reached"))
	default:
		return shrink(new(big.Int).Lsh(number, uint(places)))
	}
}

// BitwiseBsr is Bitwise.bsr/2.
func BitwiseBsr(value, count any) any { return BitwiseBsl(value, Negate(count)) }
