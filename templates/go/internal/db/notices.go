package db

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"fmt"

	"app/internal/ex"
)

const noticeSQL = "SELECT pg_notify($1, payload) FROM json_array_elements_text($2::json) AS payload"

// Publish is Oban.Notifier.notify, for an Oban that listens on PostgreSQL.
func Publish(ctx context.Context, prefix, channel, payload any) any {
	name, ok := channel.(ex.Atom)
	if !ok {
		panic(ex.FunctionClauseError(""))
	}
	packed := ex.List{}
	for _, one := range ex.ListWrap(payload) {
		var buffer bytes.Buffer
		writer := gzip.NewWriter(&buffer)
		fmt.Fprint(writer, ex.JasonEncodeOrRaise(noticeWithoutTuples(one)))
		writer.Close()
		packed = append(packed, base64.StdEncoding.EncodeToString(buffer.Bytes()))
	}
	// Oban, too, takes no notice of a failure.
	RepoQuery(ctx, noticeSQL, ex.List{fmt.Sprint(prefix, ".oban_", string(name)), packed})
	return ex.Atom("ok")
}

func noticeWithoutTuples(value any) any {
	if ex.IsTuple(value) {
		value = ex.TupleToList(value)
	}
	switch held := value.(type) {
	case ex.Map:
		if !ex.IsStruct(held) {
			for name, one := range held.All() {
				held = held.Put(name, noticeWithoutTuples(one))
			}
		}
		return held
	case ex.List:
		items := make(ex.List, len(held))
		for i, one := range held {
			items[i] = noticeWithoutTuples(one)
		}
		return items
	}
	return value
}
