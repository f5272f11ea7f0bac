package db

// DATABASE_URL, as Ecto or libpq would read it. No error here quotes any part of it.

import (
	"cmp"
	_ "embed"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5/pgxpool"

	"app/internal/ex"
	"app/internal/runtime"
)

const pgMalformed = ex.NotPorted("DATABASE_URL, which must look like postgres://user:password@host:port/database")

// The names of libpq for the parameters that are passed on. Others are Ecto's own.
var pgParameters = [][2]string{
	{"hostname", "host"}, {"socket_dir", "host"}, {"username", "user"},
	{"application_name"}, {"connect_timeout"}, {"host"}, {"options"}, {"password"}, {"port"}, {"sslcert"},
	{"sslkey"}, {"sslmode"}, {"sslrootcert"}, {"target_session_attrs"}, {"user"},
}

var (
	pgUserinfo = regexp.MustCompile(`^\w+://[^/?#]*@`)
	pgOddText  = regexp.MustCompile(`%[[:xdigit:]]{2}|[^\w:/@]`)
)

// pgEscaped is for a password with characters that Ecto takes as they are, and net/url refuses.
func pgEscaped(start string) string {
	return pgOddText.ReplaceAllStringFunc(start, func(odd string) string {
		if len(odd) > 1 && odd[0] == '%' {
			return odd
		}
		return url.PathEscape(odd)
	})
}

//go:embed repo.json
var pgRepoJSON string

// pgRepo gives the Repo's timeout_ms, or the functions of this package that need a connection.
func pgRepo(key string) any { return ex.Get(ex.JasonDecodeOrRaise(pgRepoJSON), key) }

func init() {
	runtime.UnmetDatabase = func(uses []string) string {
		for _, function := range pgRepo("functions").(ex.List) {
			start := "db." + ex.Text(function)
			if slices.ContainsFunc(uses, func(used string) bool { return strings.HasPrefix(used, start) }) {
				return string(pgConfigured().problem)
			}
		}
		return ""
	}
}

type pgAddress struct {
	config   *pgxpool.Config
	poolSize int          // 0 if the URL has none
	timeout  any          // milliseconds or :infinity
	problem  ex.NotPorted // what a job type that needs the database waits for
}

var pgConfigured = sync.OnceValue(func() pgAddress {
	written := os.Getenv("DATABASE_URL")
	if written == "" {
		return pgAddress{problem: "DATABASE_URL, which is not set"}
	}
	parts, err := url.Parse(pgUserinfo.ReplaceAllStringFunc(written, pgEscaped))
	if err != nil || !slices.Contains([]string{"ecto", "postgres", "postgresql"}, parts.Scheme) {
		return pgAddress{problem: pgMalformed}
	}
	name, given := strings.TrimPrefix(parts.EscapedPath(), "/"), parts.Query()
	poolSize, isSize := pgPositive(given, "pool_size")
	timeoutMS, isTimeout := pgPositive(given, "timeout")
	// A password with a bare `/`, `?` or `#` would spill into the parts that errors name.
	if name == "" || strings.ContainsAny(name, "/@") || strings.Contains(parts.Fragment, "@") || !isSize || !isTimeout {
		return pgAddress{problem: pgMalformed}
	}

	passed := url.Values{"client_encoding": {"UTF8"}, "connect_timeout": {"15"}}
	if given.Get("ssl") == "true" {
		passed.Set("sslmode", "verify-full")
	}
	for _, names := range pgParameters {
		if given.Has(names[0]) {
			passed.Set(cmp.Or(names[1], names[0]), given.Get(names[0]))
		}
	}
	parts.Scheme, parts.RawQuery, parts.Fragment = "postgres", passed.Encode(), ""
	config, err := pgxpool.ParseConfig(parts.String())
	if err != nil {
		return pgAddress{problem: "DATABASE_URL, one of whose parameters is wrong or names a file that cannot be read"}
	}
	var timeout any = cmp.Or(timeoutMS, ex.As[int](pgRepo("timeout_ms")))
	if timeout == 0 {
		timeout = ex.Atom("infinity")
	}
	return pgAddress{config: config, poolSize: poolSize, timeout: timeout}
})

func pgPositive(given url.Values, name string) (number int, ok bool) {
	number, err := strconv.Atoi(given.Get(name))
	return number, !given.Has(name) || err == nil && number > 0
}
