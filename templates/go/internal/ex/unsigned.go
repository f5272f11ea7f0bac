package ex

import "math/big"

// BinaryEncodeUnsigned is :binary.encode_unsigned/1.
func BinaryEncodeUnsigned(value any) string {
	if !IsInteger(value) || Less(value, 0) {
		panic(argumentError())
	}
	return string(toBig(value).FillBytes(make([]byte, max((toBig(value).BitLen()+7)/8, 1))))
}

// BinaryDecodeUnsigned is :binary.decode_unsigned/1.
func BinaryDecodeUnsigned(data any) any {
	if !IsBinary(data) {
		panic(argumentError())
	}
	return shrink(new(big.Int).SetBytes([]byte(data.(string))))
}
