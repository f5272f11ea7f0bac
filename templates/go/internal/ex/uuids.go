package ex

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
)

// uuidDigits returns what stands between the hyphens of a written UUID.
func uuidDigits(value any) (string, bool) {
	text, _ := value.(string)
	if len(text) != 36 || text[8] != '-' || text[13] != '-' || text[18] != '-' || text[23] != '-' {
		return "", false
	}
	return text[:8] + text[9:13] + text[14:18] + text[19:23] + text[24:], true
}

func uuidText(data string) string {
	return fmt.Sprintf("%x-%x-%x-%x-%x", data[:4], data[4:6], data[6:8], data[8:10], data[10:])
}

// UUIDGenerate is Ecto.UUID.generate/0.
func UUIDGenerate() string { return uuidText(UUIDBingenerate()) }

// UUIDBingenerate is Ecto.UUID.bingenerate/0.
func UUIDBingenerate() string {
	var data [16]byte
	rand.Read(data[:])
	data[6], data[8] = data[6]&0x0f|0x40, data[8]&0x3f|0x80 // the version and the variant
	return string(data[:])
}

// UUIDCast is Ecto.UUID.cast/1.
func UUIDCast(value any) any {
	if dumped, ok := UUIDDump(value).(Ok); ok {
		value = dumped.Value
	}
	if data, _ := value.(string); len(data) == 16 {
		return Ok{uuidText(data)}
	}
	return atomError
}

// UUIDCastOrRaise is Ecto.UUID.cast!/1.
func UUIDCastOrRaise(value any) string {
	if result, ok := UUIDCast(value).(Ok); ok {
		return result.Value.(string)
	}
	message := "cannot cast " + Inspect(value) + " to Ecto.UUID"
	panic(failure("Ecto.CastError", "message", message, "type", Module("Ecto.UUID"), "value", value))
}

// UUIDDump is Ecto.UUID.dump/1.
func UUIDDump(value any) any {
	digits, ok := uuidDigits(value)
	if data, err := hex.DecodeString(digits); ok && err == nil {
		return Ok{string(data)}
	}
	return atomError
}

// UUIDDumpOrRaise is Ecto.UUID.dump!/1.
func UUIDDumpOrRaise(value any) string {
	if result, ok := UUIDDump(value).(Ok); ok {
		return result.Value.(string)
	}
	panic(ArgumentError("cannot dump given UUID to binary: " + Inspect(value)))
}

// UUIDLoad is Ecto.UUID.load/1.
func UUIDLoad(value any) any {
	if data, _ := value.(string); len(data) == 16 {
		return Ok{uuidText(data)}
	}
	if _, ok := uuidDigits(value); ok {
		panic(ArgumentError("trying to load string UUID as Ecto.UUID: " + Inspect(value)))
	}
	return atomError
}

// UUIDLoadOrRaise is Ecto.UUID.load!/1.
func UUIDLoadOrRaise(value any) string {
	if result, ok := UUIDLoad(value).(Ok); ok {
		return result.Value.(string)
	}
	panic(ArgumentError("cannot load given binary as UUID: " + Inspect(value)))
}
