package model

import (
	"log/slog"
	"time"

	"app/internal/ex"
)

// Now is DateTime.utc_now/0, which has six decimals even if all are 0.
func Now() time.Time { return ex.Moment(ex.DateTimeUtcNow()) }

var units = map[time.Duration]ex.Atom{
	time.Microsecond: "microsecond", time.Millisecond: "millisecond", time.Second: "second",
	time.Minute: "minute", time.Hour: "hour", 24 * time.Hour: "day",
}

// Truncate is DateTime.truncate/2, which also drops the decimals below a second or a millisecond.
func Truncate(moment time.Time, unit time.Duration) time.Time {
	return ex.Moment(ex.DateTimeTruncate(ex.Term(moment), units[unit]))
}

// Diff is DateTime.diff/3. Unlike Sub, it does not stop at 292 years.
func Diff(later, earlier time.Time, unit time.Duration) int {
	return ex.DateTimeDiff(ex.Term(later), ex.Term(earlier), units[unit]).(int)
}

// Date is the day of a time, in that time's own zone.
type Date struct{ time.Time }

// Today is Date.utc_today/0.
func Today() Date { return DateOf(time.Now().UTC()) }

// DateOf gives the day that a time is in.
func DateOf(moment time.Time) Date {
	return Date{time.Date(moment.Year(), moment.Month(), moment.Day(), 0, 0, 0, 0, time.UTC)}
}

// AddDays is Date.add/2.
func (d Date) AddDays(days int) Date { return Date{d.AddDate(0, 0, days)} }

// DaysSince is Date.diff/2.
func (d Date) DaysSince(other Date) int {
	return int((DateOf(d.Time).Unix() - DateOf(other.Time).Unix()) / 86_400)
}

// DayOfWeek is 1 for Monday and 7 for Sunday.
func (d Date) DayOfWeek() int { return (int(d.Weekday())+6)%7 + 1 }

func (d Date) String() string { return ex.Text(d.ElixirValue()) }

// ElixirValue is part of ex.Valuer.
func (d Date) ElixirValue() any { return ex.FromMoment(d.Time, "Date") }

// SetElixirValue is part of ex.Setter.
func (d *Date) SetElixirValue(value any) { d.Time = ex.Moment(ex.Expect(value, "a date", "Date")) }

// NaiveDateTime is what the clock shows in a time's own zone.
type NaiveDateTime struct{ time.Time }

// NaiveOf is DateTime.to_naive/1.
func NaiveOf(moment time.Time) NaiveDateTime { return NaiveDateTime{ex.Moment(ex.Term(moment))} }

// Truncated is NaiveDateTime.truncate/2.
func (n NaiveDateTime) Truncated(unit time.Duration) NaiveDateTime {
	return NaiveDateTime{ex.Moment(ex.NaiveDateTimeTruncate(n.ElixirValue(), units[unit]))}
}

func (n NaiveDateTime) String() string { return ex.Text(n.ElixirValue()) }

// ElixirValue is part of ex.Valuer.
func (n NaiveDateTime) ElixirValue() any { return ex.FromMoment(n.Time, "NaiveDateTime") }

// SetElixirValue is part of ex.Setter.
func (n *NaiveDateTime) SetElixirValue(value any) {
	n.Time = ex.Moment(ex.Expect(value, "a time", "NaiveDateTime"))
}

// Decimal is an exact number that keeps its scale, so 1.50 is not 1.5. Its zero value is 0.
type Decimal struct{ term any }

// ParseDecimal reads a number such as "19.90".
func ParseDecimal(text string) (Decimal, error) {
	return ex.AttemptValue(func() (Decimal, error) { return Decimal{ex.DecimalNew(text)}, nil })
}

func (d Decimal) String() string { return ex.Text(d.ElixirValue()) }

// LogValue is part of slog.LogValuer.
func (d Decimal) LogValue() slog.Value { return slog.StringValue(d.String()) }

// ElixirValue is part of ex.Valuer.
func (d Decimal) ElixirValue() any { return ex.Or(d.term, ex.DecimalNew(0)) }

// SetElixirValue is part of ex.Setter.
func (d *Decimal) SetElixirValue(value any) { d.term = ex.Expect(value, "a decimal", "Decimal") }

// Many is an association of any number of rows. Items is nil until it is loaded.
type Many[T any] struct {
	Items []T

	otherwise *any // what Elixir had in place of a list
}

// All gives the rows, and fails as Elixir does if they were not loaded.
func (m Many[T]) All() []T {
	if m.Items == nil {
		return ex.As[[]T](ex.ToList(m.ElixirValue()))
	}
	return m.Items
}

// ElixirValue is part of ex.Valuer.
func (m Many[T]) ElixirValue() any {
	if m.Items != nil {
		return m.Items
	} else if m.otherwise != nil {
		return *m.otherwise
	}
	return ex.NotLoaded()
}

// SetElixirValue is part of ex.Setter.
func (m *Many[T]) SetElixirValue(value any) {
	if ex.IsList(value) {
		m.Items = append([]T{}, ex.As[[]T](value)...)
	} else {
		m.otherwise = &value
	}
}
