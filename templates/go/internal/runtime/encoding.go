package runtime

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"app/internal/ex"
)

// object is a JSON object under construction.
type object = map[string]any

// encode writes a value that is known to have a JSON form.
func encode(value any) []byte {
	text, err := ex.ToJSON(ex.Normalize(value))
	if err != nil {
		panic(err)
	}
	return []byte(text)
}

var escapedNUL = regexp.MustCompile(`(^|[^\\])(\\\\)*\\u0000`)

// plain returns a Go or Elixir value as it comes back from JSON.
func plain(value any) (any, error) {
	var text []byte
	if err := caught(func() { text = encode(value) }); err != nil {
		return nil, err
	}
	if escapedNUL.Match(text) {
		return nil, ex.ArgumentError("a job cannot hold a NUL character")
	}
	return ex.FromJSON(text)
}

// notPortedError is ex.NotPorted as an error.
type notPortedError string

func (e notPortedError) Error() string { return "not ported: " + string(e) }

// caught turns the panics of translated code into errors, and raise turns them back.
func caught(action func()) (err error) {
	defer func() {
		recovered := recover()
		if what, ok := recovered.(ex.NotPorted); ok {
			err = notPortedError(what)
		} else if recovered != nil {
			err = ex.Caught(recovered)
		}
	}()
	action()
	return nil
}

func raise(err error) {
	if what, ok := err.(notPortedError); ok {
		panic(ex.NotPorted(what))
	} else if err != nil {
		panic(ex.Caught(err))
	}
}

func must[T any](value T, err error) T {
	raise(err)
	return value
}

// term is JSON read as an Elixir value, so that integers keep every digit.
type term struct{ value any }

func (t *term) UnmarshalJSON(data []byte) (err error) {
	t.value, err = ex.FromJSON(data)
	return err
}

// at returns what lies under a path of keys, or T's zero value if that is absent or not a T.
func at[T any](value any, path ...any) T {
	for _, key := range path {
		value, _ = ex.Fetch(value, key)
	}
	found, _ := value.(T)
	return found
}

func stringsAt(value any, path ...any) []string {
	var texts []string
	for _, item := range at[ex.List](value, path...) {
		texts = append(texts, ex.Text(item))
	}
	return texts
}

func asMap(value any) ex.Map { return at[ex.Map](ex.Normalize(value)) }

func union(base, over ex.Map) ex.Map {
	for key, value := range over.All() {
		base = base.Put(key, value)
	}
	return base
}

func duration(seconds int) string { return fmt.Sprintf("PT%dS", seconds) }

const (
	day     = 86_400
	century = 36_500 * day
)

// seconds stops at a century, since milliseconds taken for seconds can overflow a Duration.
func seconds(count int) time.Duration {
	return time.Duration(max(-century, min(count, century))) * time.Second
}

func timestamp(moment time.Time) string { return moment.UTC().Format("2006-01-02T15:04:05.000000Z") }

// parseTime gives the zero time for anything but ISO 8601. As in Oban, no offset means UTC.
func parseTime(text string) time.Time {
	if len(text) > 10 && text[10] == ' ' {
		text = text[:10] + "T" + text[11:]
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment
		}
	}
	return time.Time{}
}

func firstTime(moments ...time.Time) time.Time {
	for _, moment := range moments {
		if !moment.IsZero() {
			return moment
		}
	}
	return time.Now()
}

func later(one, other time.Time) time.Time {
	return slices.MaxFunc([]time.Time{one, other}, time.Time.Compare)
}
