// What the Go library does where Elixir has no counterpart: ports, settings and the gate.
package main

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"app/internal/ex"
)

type order struct {
	OrderID int64
	Email   *string `json:"address,omitempty"`
}

func TestAPortMayReturnGoValues(t *testing.T) {
	for want, returned := range map[string]any{
		"#DateTime<2024-07-01 00:00:00+02:00 CEST Europe/Paris>": time.Date(2024, 7, 1, 0, 0, 0, 0, must(time.LoadLocation("Europe/Paris"))),

		"~U[2023-12-31 23:00:00Z]":                   time.Date(2024, 1, 1, 1, 0, 0, 0, time.FixedZone("", 7200)),
		`%{"a" => ["b"], "c" => 1.5}`:                map[string]any{"a": []string{"b"}, "c": float32(1.5)},
		`[18446744073709551615, "a", nil]`:           []any{uint64(math.MaxUint64), []byte("a"), (*order)(nil)},
		"%{address: nil, order_id: 7}":               &order{OrderID: 7},
		`{:error, %RuntimeError{message: "bare"}}`:   errors.New("bare"),
		`{:error, %RuntimeError{message: "inside"}}`: ex.Error{Reason: errors.New("inside")},
	} {
		if got := dump(ex.Normalize(returned)); ex.Inspect(ex.Normalize(returned)) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if got := ex.Normalize(ex.Tuple{ex.Atom("ok"), int64(1)}); got != (ex.Ok{Value: 1}) {
		t.Errorf("got %#v", got)
	}
	if got := ex.Normalize(t); got != t {
		t.Errorf("a value with private state became %#v", got)
	}
}

func TestNativeUndoesNormalize(t *testing.T) {
	value := map[string]any{"at": []any{time.Date(2024, 1, 1, 1, 2, 3, 4000, time.UTC), 1.5, nil}}
	if got := ex.Native(ex.Normalize(value)); !reflect.DeepEqual(got, value) {
		t.Errorf("got %#v", got)
	}
}

// escaping returns the panic that gets past a catch around body.
func escaping(body func()) (signal any) {
	defer func() { signal = recover() }()
	defer func() { ex.Caught(recover()) }()
	body()
	return nil
}

func TestAShadowRunStopsBeforeAFileIsChanged(t *testing.T) {
	folder, live := t.TempDir(), ctx
	defer func() { ctx = live }()
	paths := []any{filepath.Join(folder, "a"), filepath.Join(folder, "b")}
	ex.FileWriteOrRaise(ctx, paths[0], "kept")
	ctx = ex.Running(context.Background(), true)
	for name, arity := range map[string]int{"cp": 2, "ln": 2, "rename": 2, "write": 2, "mkdir": 1, "mkdir_p": 1, "rm": 1, "rm_rf": 1, "rmdir": 1} {
		signature := "File." + name + "/" + ex.Text(arity)
		if got := escaping(func() { scope{"": ctx}.call(signature, paths[:arity]) }); got != ex.ShadowStop("File."+name) {
			t.Errorf("%s: got %v", signature, got)
		}
	}
	if len(must(os.ReadDir(folder))) != 1 || ex.FileReadOrRaise(paths[0]) != "kept" {
		t.Error("the folder changed")
	}
}

func TestARunThatIsOverStartsNoEffectAndStopsSleeping(t *testing.T) {
	over, cancel := context.WithCancel(ctx)
	cancel()
	for _, body := range []func(){func() { ex.Effect(over, "Shop.send/0") }, func() { ex.TimerSleep(over, 60_000) }} {
		if _, ok := escaping(body).(ex.Interrupted); !ok {
			t.Error("the run went on")
		}
	}
}

func TestASecretComesFromTheEnvironmentOrStopsTheJob(t *testing.T) {
	t.Setenv("SHOP_PORT", "25")
	ex.UseSettings([]byte("\uFEFF" + `{"shop": {"port": {"$env": "SHOP_PORT", "as": "integer"}, "key": {"$env": "SHOP_UNSET"}}}`))
	if got := ex.ApplicationGetEnv(ex.Atom("shop"), ex.Atom("port")); got != 25 {
		t.Errorf("got %v", got)
	}
	got, _ := escaping(func() { ex.ApplicationGetEnv(ex.Atom("shop"), ex.Atom("key"), "default") }).(ex.NotPorted)
	if !strings.Contains(string(got), "SHOP_UNSET") {
		t.Errorf("got %q", got)
	}
}

func TestListsThatShareATailStayApart(t *testing.T) {
	chance := rand.New(rand.NewPCG(1, 2))
	lists, copies := []ex.List{{}}, []ex.List{{}}
	for item := range 3000 {
		from := max(len(lists)-1-chance.IntN(3), 0)
		skip := min(chance.IntN(5)/4, len(lists[from]))
		lists = append(lists, ex.Cons(item, lists[from][skip:]))
		copies = append(copies, append(ex.List{item}, copies[from][skip:]...))
	}
	if !reflect.DeepEqual(lists, copies) {
		t.Error("a list changed after it was built")
	}
}

func TestPrependingDoesNotCopyEachTime(t *testing.T) {
	list, copied := ex.List{0}, 0
	for item := range 20_000 {
		longer := ex.Cons(item, list)
		if &longer[1] != &list[0] {
			copied++
		}
		list = longer
	}
	if copied > 50 {
		t.Errorf("copied %d times", copied)
	}
}
