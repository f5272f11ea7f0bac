package db

// Elixir's values in PostgreSQL's binary forms, taken and refused as Postgrex does it.

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"app/internal/ex"
)

const (
	wireEpoch                                                 = 946_684_800 // the year 2000
	wireSecond, wireDay                                       = 1_000_000, 86_400 * 1_000_000
	wireNegative, wireNaN, wireInfinity, wireNegativeInfinity = 0x4000, 0xC000, 0xD000, 0xF000
)

type codec struct {
	write func(data []byte, value any) []byte // appends
	read  func(data []byte, modifier int) any // also takes the column's type modifier
}

var codecsBySender = func() map[string]codec {
	all := map[string]codec{}
	for senders, found := range map[string]codec{
		"bpcharsend byteasend charsend citextsend enum_send textsend unknownsend varcharsend": codecForBytes("a binary", 0, math.MaxInt),
		"cidsend oidsend regclasssend regconfigsend regprocsend regtypesend xidsend":          codecForInteger(4, 0, math.MaxUint32),

		"boolsend":            codecChecked("a boolean", ex.IsBoolean, wireWriteBool, func(data []byte, _ int) any { return data[0] != 0 }),
		"cidr_send inet_send": codecForStruct(wireWriteInet, wireReadInet, "Postgrex.INET"),
		"date_send":           codecForCalendar("Date"),
		"float4send":          codecForFloat(4),
		"float8send":          codecForFloat(8),
		"int2send":            codecForInteger(2, math.MinInt16, math.MaxInt16),
		"int4send":            codecForInteger(4, math.MinInt32, math.MaxInt32),
		"int8send":            codecForInteger(8, math.MinInt64, math.MaxInt64),
		"interval_send":       codecForStruct(wireWriteInterval, wireReadInterval, "Postgrex.Interval"),
		"json_send":           codecForJSON(""),
		"jsonb_send":          codecForJSON("\x01"),
		"namesend":            codecForBytes("a binary string of less than 64 bytes", 0, 63),
		"numeric_send":        {wireWriteNumeric, wireReadNumeric},
		"time_send":           codecForCalendar("Time"),
		"timestamp_send":      codecForCalendar("NaiveDateTime", "DateTime"),
		"timestamptz_send":    codecForCalendar("DateTime"),
		"uuid_send":           codecForBytes("a binary of 16 bytes", 16, 16),
		"void_send": codecChecked("the atom :void", func(value any) bool { return value == ex.Atom("void") },
			func(data []byte, _ any) []byte { return data }, func([]byte, int) any { return ex.Atom("void") }),
	} {
		for _, sender := range strings.Fields(senders) {
			all[sender] = found
		}
	}
	return all
}()

func codecRefusal(value any, expected string) *ex.Raised {
	return raised("DBConnection.EncodeError", "message", "Postgrex expected "+expected+", got "+ex.Inspect(value)+
		". Please make sure the value you are passing matches the definition in your table or in your query or "+
		"convert the value accordingly.")
}

func codecChecked(expected string, fits func(any) bool, write func([]byte, any) []byte, read func([]byte, int) any) codec {
	return codec{func(data []byte, value any) []byte {
		if !fits(value) {
			panic(codecRefusal(value, expected))
		}
		return write(data, value)
	}, read}
}

func codecForStruct(write func([]byte, any) []byte, read func([]byte, int) any, names ...string) codec {
	fits := func(value any) bool { return slices.Contains(names, ex.StructName(value)) }
	return codecChecked("%"+strings.Join(names, "{} or %")+"{}", fits, write, read)
}

func wireWriteBool(data []byte, value any) []byte {
	if value == true {
		return append(data, 1)
	}
	return append(data, 0)
}

func wireAppend(data []byte, size, number int) []byte {
	return append(data, binary.BigEndian.AppendUint64(nil, uint64(number))[8-size:]...)
}

func wireSigned(data []byte) int {
	number := int(int8(data[0]))
	for _, next := range data[1:] {
		number = number<<8 | int(next)
	}
	return number
}

func wireIntAt(value any, name ex.Atom) int { return ex.As[int](ex.Field(value, name)) }

func codecForInteger(size, least, most int) codec {
	fits := func(value any) bool {
		number, ok := value.(int)
		return ok && least <= number && number <= most
	}
	write := func(data []byte, value any) []byte { return wireAppend(data, size, value.(int)) }
	return codecChecked(fmt.Sprintf("an integer in %d..%d", least, most), fits, write, func(data []byte, _ int) any {
		if least == 0 {
			return wireSigned(data) & most
		}
		return wireSigned(data)
	})
}

func codecForFloat(size int) codec {
	notFinite := map[ex.Atom]float64{"NaN": math.NaN(), "inf": math.Inf(1), "-inf": math.Inf(-1)}
	fits := func(value any) bool {
		name, _ := value.(ex.Atom)
		return ex.IsNumber(value) || notFinite[name] != 0
	}
	write := func(data []byte, value any) []byte {
		name, isNamed := value.(ex.Atom)
		number := notFinite[name]
		if !isNamed {
			number, _ = strconv.ParseFloat(ex.Text(value), 64)
		}
		if size == 4 {
			return binary.BigEndian.AppendUint32(data, math.Float32bits(float32(number)))
		}
		return binary.BigEndian.AppendUint64(data, math.Float64bits(number))
	}
	return codecChecked("a float", fits, write, func(data []byte, _ int) any {
		number := math.Float64frombits(uint64(wireSigned(data)))
		if size == 4 {
			number = float64(math.Float32frombits(binary.BigEndian.Uint32(data)))
		}
		switch {
		case math.IsNaN(number):
			return ex.Atom("NaN")
		case math.IsInf(number, 1):
			return ex.Atom("inf")
		case math.IsInf(number, -1):
			return ex.Atom("-inf")
		}
		return number
	})
}

func codecForBytes(expected string, least, most int) codec {
	fits := func(value any) bool {
		text, ok := value.(string)
		return ok && least <= len(text) && len(text) <= most
	}
	write := func(data []byte, value any) []byte { return append(data, value.(string)...) }
	return codecChecked(expected, fits, write, func(data []byte, _ int) any { return string(data) })
}

func codecForJSON(version string) codec {
	return codec{
		func(data []byte, value any) []byte { return append(data, version+ex.JasonEncodeOrRaise(value)...) },
		func(data []byte, _ int) any { return ex.JasonDecodeOrRaise(string(data[len(version):])) },
	}
}

func wireWriteNumeric(data []byte, value any) []byte {
	if ex.IsFloat(value) {
		value = ex.DecimalFromFloat(value)
	} else if ex.IsInteger(value) {
		value = ex.NewStruct("Decimal", "sign", ex.Compare(value, 0), "coef", ex.Abs(value), "exp", 0)
	} else if ex.StructName(value) != "Decimal" {
		panic(ex.FunctionClauseError("Postgrex.DefaultTypes.encode_params/3"))
	}
	sign, exponent, isNegative := 0, wireIntAt(value, "exp"), wireIntAt(value, "sign") < 0
	digits := ""
	switch coefficient := ex.Field(value, "coef"); {
	case coefficient == ex.Atom("inf") && isNegative:
		sign = wireNegativeInfinity
	case coefficient == ex.Atom("inf"):
		sign = wireInfinity
	case ex.IsAtom(coefficient):
		sign = wireNaN
	default:
		// Digits of four places each, in line with the decimal point.
		digits = ex.Text(coefficient) + strings.Repeat("0", exponent&3)
		digits = strings.Repeat("0", -len(digits)&3) + digits
		if isNegative {
			sign = wireNegative
		}
	}
	count := len(digits) / 4
	weight := count - 1 + exponent>>2
	if weight != int(int16(weight)) || count > math.MaxUint16 || exponent < -math.MaxUint16 {
		panic(ex.ArgumentError("the number is beyond the range of numeric"))
	}
	for _, number := range []int{count, weight, sign, max(-exponent, 0)} {
		data = wireAppend(data, 2, number)
	}
	for ; digits != ""; digits = digits[4:] {
		group, _ := strconv.Atoi(digits[:4])
		data = wireAppend(data, 2, group)
	}
	return data
}

func wireReadNumeric(data []byte, _ int) any {
	word := func(place int) int { return int(binary.BigEndian.Uint16(data[2*place:])) }
	count, weight, sign, scale := word(0), wireSigned(data[2:4]), 1, word(3)
	if word(2) == wireNegative || word(2) == wireNegativeInfinity {
		sign = -1
	}
	if word(2) == wireNaN {
		return ex.NewStruct("Decimal", "sign", 1, "coef", ex.Atom("NaN"), "exp", 0)
	} else if word(2) > wireNaN {
		return ex.NewStruct("Decimal", "sign", sign, "coef", ex.Atom("inf"), "exp", 0)
	}
	var digits []byte
	for place := range count {
		digits = fmt.Appendf(digits, "%04d", word(4+place))
	}
	shift := (weight+1-count)*4 + scale
	coefficient := "0" + string(digits[:max(len(digits)+min(shift, 0), 0)]) + strings.Repeat("0", max(shift, 0))
	return ex.NewStruct("Decimal", "sign", sign, "coef", ex.BigInt(coefficient), "exp", -scale)
}

func codecForCalendar(kind string, also ...string) codec {
	write := func(data []byte, value any) []byte {
		if kind == "DateTime" && (wireIntAt(value, "utc_offset") != 0 || wireIntAt(value, "std_offset") != 0) {
			panic(ex.ArgumentError(ex.Inspect(value) + " is not in UTC"))
		}
		count := 0
		if kind != "Time" {
			midnight := time.Date(wireIntAt(value, "year"), time.Month(wireIntAt(value, "month")), wireIntAt(value, "day"), 0, 0, 0, 0, time.UTC)
			count = (int(midnight.Unix()) - wireEpoch) * wireSecond
		}
		if kind == "Date" {
			return wireAppend(data, 4, count/wireDay)
		}
		seconds := wireIntAt(value, "hour")*3600 + wireIntAt(value, "minute")*60 + wireIntAt(value, "second")
		return wireAppend(data, 8, count+seconds*wireSecond+ex.As[int](ex.Elem(ex.Field(value, "microsecond"), 0)))
	}
	read := func(data []byte, modifier int) any { return wireReadCalendar(kind, wireSigned(data), modifier) }
	return codecForStruct(write, read, append(also, kind)...)
}

func wireReadCalendar(kind string, count, digits int) any {
	moment := time.Unix(int64(wireEpoch+count/wireSecond), int64(count%wireSecond)*1000).UTC()
	switch {
	case kind == "Date":
		moment = time.Unix(int64(wireEpoch+count*86_400), 0).UTC()
	case count == math.MaxInt64:
		panic(ex.ArgumentError(`got "infinity" from PostgreSQL`))
	case count == math.MinInt64:
		panic(ex.ArgumentError(`got "-infinity" from PostgreSQL`))
	case kind == "Time" && count == wireDay:
		panic(ex.ArgumentError("cannot convert {24, 0, 0} to time, reason: :invalid_time"))
	}
	if moment.Year() > 9999 {
		panic(ex.NotPorted("a year beyond 9999"))
	}
	if digits < 0 {
		digits = 6
	}
	values := []any{"calendar", ex.Module("Calendar.ISO")}
	if kind != "Time" {
		values = append(values, "year", moment.Year(), "month", int(moment.Month()), "day", moment.Day())
	}
	if kind != "Date" {
		values = append(values, "hour", moment.Hour(), "minute", moment.Minute(), "second", moment.Second(),
			"microsecond", ex.Tuple{moment.Nanosecond() / 1000, digits})
	}
	if kind == "DateTime" {
		values = append(values, "time_zone", "Etc/UTC", "zone_abbr", "UTC", "utc_offset", 0, "std_offset", 0)
	}
	return ex.NewStruct(kind, values...)
}

func wireWriteInterval(data []byte, value any) []byte {
	data = wireAppend(data, 8, wireIntAt(value, "secs")*wireSecond+wireIntAt(value, "microsecs"))
	return wireAppend(wireAppend(data, 4, wireIntAt(value, "days")), 4, wireIntAt(value, "months"))
}

func wireReadInterval(data []byte, _ int) any {
	count := wireSigned(data[:8])
	return ex.NewStruct("Postgrex.Interval", "months", wireSigned(data[12:]), "days", wireSigned(data[8:12]),
		"secs", count/wireSecond, "microsecs", count%wireSecond)
}

func wireWriteInet(data []byte, value any) []byte {
	parts, _ := ex.Elements(ex.Field(value, "address"))
	width := len(parts) / 4
	size := width * len(parts)
	bits, hasMask := ex.Field(value, "netmask").(int)
	if !hasMask {
		bits = 8 * size
	}
	data = append(wireWriteBool(append(data, byte(1+width), byte(bits)), hasMask), byte(size))
	for _, part := range parts {
		data = wireAppend(data, width, ex.As[int](part))
	}
	return data
}

func wireReadInet(data []byte, _ int) any {
	var parts ex.Tuple
	for part := range slices.Chunk(data[4:], int(data[0])-1) {
		parts = append(parts, wireSigned(part)&(1<<(8*len(part))-1))
	}
	var mask any
	if bits := int(data[1]); data[2] != 0 || bits != 8*int(data[3]) {
		mask = bits
	}
	return ex.NewStruct("Postgrex.INET", "address", parts, "netmask", mask)
}
