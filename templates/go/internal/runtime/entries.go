package runtime

// The server's cron entries, which the specification spells one way and the servers another.

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"app/internal/ex"
	"app/internal/transport"
)

const largestPage = "200"

type entry struct {
	expression           string // five fields, without a time zone
	template             ex.Map // the type, args and options of what it fires
	createdAt, lastRunAt time.Time
}

func entryOf(listed any) entry {
	fields := strings.Fields(cmp.Or(at[string](listed, "expression"), at[string](listed, "cron")))
	template := at[ex.Map](listed, "job_template")
	if template.Len() == 0 {
		template = at[ex.Map](listed)
	}
	return entry{
		strings.Join(fields[max(len(fields)-5, 0):], " "), template,
		parseTime(at[string](listed, "created_at")), parseTime(at[string](listed, "last_run_at")),
	}
}

func (e entry) jobType() string { return at[string](e.template, "type") }

func (e entry) queue() string { return at[string](e.template, "options", "queue") }

// arg returns nil for an argument that the entry's jobs do not have.
func (e entry) arg(index int) any {
	if args := at[ex.List](e.template, "args"); index < len(args) {
		return args[index]
	}
	return nil
}

// tick returns what an entry's triggers say of it. It is empty for one that no such project registered.
func (e entry) tick() ex.Map { return at[ex.Map](e.arg(1), ours, "cron") }

// entries returns every entry by name.
func (s session) entries() (map[string]entry, error) {
	all, query, offset := map[string]entry{}, url.Values{"limit": {largestPage}}, 0
	for {
		var page term
		_, err := s.ifThere(surely, func() error {
			body, err := s.Crons(s.ctx, query.Encode())
			if err != nil {
				return err
			}
			return json.Unmarshal(body, &page)
		})
		items := slices.Concat(at[ex.List](page.value, "crons"), at[ex.List](page.value, "cron_jobs"))
		for _, item := range items {
			all[at[string](item, "name")] = entryOf(item)
		}
		if len(items) == 0 || !at[bool](page.value, "pagination", "has_more") {
			// A server without cron has no entries.
			return all, unless(http.StatusNotImplemented, err)
		}
		offset += len(items)
		if cursor := at[string](page.value, "pagination", "next_cursor"); cursor != "" {
			query.Set("cursor", cursor)
		} else {
			query.Set("offset", strconv.Itoa(offset))
		}
	}
}

func (s session) registerEntry(name, expression, timezone string, template ex.Map) error {
	fields := object{"name": name, "cron": expression, "expression": expression, "job_template": template}
	if timezone != "" {
		fields["timezone"], fields["overlap_policy"] = timezone, "allow"
		// Servers apply "timezone" to the first run only.
		fields["expression"] = "CRON_TZ=" + timezone + " " + expression
	}
	body := encode(union(template, asMap(fields)))
	return s.patiently(func() error {
		err := s.RegisterCron(s.ctx, body)
		if transport.Status(err) != http.StatusConflict {
			return err
		}
		if err := s.unregisterEntry(name); err != nil {
			return err
		}
		return s.RegisterCron(s.ctx, body)
	})
}

func (s session) unregisterEntry(name string) error {
	_, err := s.ifThere(surely, func() error { return s.UnregisterCron(s.ctx, name) })
	return err
}
