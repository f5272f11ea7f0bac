package runtime

// Running each tick of a schedule once, though a server may skip it, delay it or repeat it.

import (
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Small containers have no zone database.

	"app/internal/ex"
)

const (
	// Servers look at their entries every ten seconds.
	overdue = 20 * time.Second
	// How far back a worker makes up for ticks after an outage, and how late a server's trigger may be.
	catchUp, latestTrigger = time.Hour, 24 * time.Hour
)

var (
	monthNames   = strings.Fields("JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC")
	weekdayNames = strings.Fields("SUN MON TUE WED THU FRI SAT")
)

type ticks struct {
	*bridge
	nextMinute time.Time
	hasLed     bool
}

// makeUp sends the triggers that the server has not. The PostgreSQL one skips ticks in silence.
func (t *ticks) makeUp() error {
	for time.Since(t.nextMinute) >= overdue {
		minute := t.nextMinute
		t.nextMinute = minute.Add(time.Minute)
		known, err := t.current(usualAge)
		if err != nil {
			return err
		}
		for _, e := range known.entries {
			if !t.project.owns(e) || time.Since(minute) >= catchUp || !e.wasSkipped(minute) {
				continue
			}
			args := triggerArgs(e.arg(0), e.tick().Put("due", timestamp(minute)))
			if err := t.store(asMap(object{"type": e.jobType(), "args": args, "options": object{"queue": e.queue()}})); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *ticks) fire(trigger record) error {
	tick := at[ex.Map](trigger.attached(), "cron")
	zone, err := time.LoadLocation(at[string](tick, "timezone"))
	if err != nil {
		return err
	}
	due, err := t.minuteOf(trigger, tick, zone)
	if weekdays, ok := tick.Get("weekdays"); err != nil || ok && !ex.Member(int(due.In(zone).Weekday()), weekdays) {
		return err
	}
	if owns, err := t.ownsCron(trigger.Type, due); !owns {
		return err
	}
	job, err := t.jobOf(trigger, tick).insertedAt(due).prepared()
	if err != nil {
		return err
	}
	key, ownID := ex.List{"tick", at[any](tick, "app"), at[any](tick, "name"), int(due.Unix())}, newID()
	claim, err := t.settle(expiringNote(key, object{"by": trigger.ID, "job": ownID}, day))
	if err != nil || at[string](claim, "by") != trigger.ID {
		return err
	}
	id := at[string](claim, "job")
	// An earlier run of this trigger may have got as far as the insert.
	if id != ownID {
		if _, found, err := t.witnessedBy(trigger.ID).find(id); found || err != nil {
			return err
		}
	}
	_, err = t.insertAs(job, id)
	return err
}

func (t *ticks) reboots() []Schedule {
	return filter(t.project.Schedules, func(schedule Schedule) bool {
		policy := schedule.Job.policy
		return schedule.Expression == reboot && policy.Blocked == "" && t.project.isReady(policy.Type)
	})
}

// elect returns the one job whose worker is the leader. It is never ended, so its lease passes it on.
func (t *ticks) elect() (record, error) {
	options := object{"queue": t.project.ownName("leader"), "retry": endless}
	leader, _, err := t.push(keyed(asMap(object{"type": leaderType, "args": ex.List{t.project.Name}, "options": options}), unfinished))
	return leader, err
}

// lead runs @reboot when this process first leads, as Oban does, and returns when it stops.
func (t *ticks) lead(r record) error {
	// The Redis server can accept two such jobs that arrive together. Only one keeps the key.
	if leader, err := t.elect(); err != nil {
		return err
	} else if leader.ID != r.ID {
		return t.dismiss(r)
	}
	if !t.hasLed {
		for _, schedule := range t.reboots() {
			if err := t.runOnReboot(schedule); ofError(err).Kind == NotPorted {
				slog.Error(schedule.Name + ": " + skipped + err.Error())
			} else if err != nil {
				return err
			}
		}
		t.hasLed = true
	}
	<-t.stopping.Done()
	return nil
}

func (t *ticks) runOnReboot(schedule Schedule) error {
	owns, err := t.ownsCron(schedule.Job.policy.Type, time.Now())
	if owns {
		_, err = Insert(t.ctx, schedule.job().insertedAt(time.Now()))
	}
	return err
}

// minuteOf returns the tick that a trigger stands for.
func (t *ticks) minuteOf(trigger record, tick ex.Map, zone *time.Location) (time.Time, error) {
	if due := parseTime(at[string](tick, "due")); !due.IsZero() {
		return due, nil
	}
	fired := trigger.CreatedAt.Truncate(time.Minute)
	known, err := t.current(usualAge)
	e, ok := known.entries[at[string](tick, "name")]
	for back := time.Duration(0); ok && back < latestTrigger; back += time.Minute {
		if minute := fired.Add(-back); e.isDue(minute.In(zone)) {
			return minute, nil
		}
	}
	return fired, err
}

func (t *ticks) jobOf(trigger record, tick ex.Map) NewJob {
	for _, schedule := range t.project.Schedules {
		if schedule.Name == at[string](tick, "name") {
			return schedule.job()
		}
	}
	job := t.project.JobType(trigger.Type).Policy.New(trigger.arg(0),
		WithQueue(trigger.Queue), WithInstance(at[string](tick, "instance")), WithMeta(object{"cron": true}))
	if options, ok := tick.Get("job"); ok {
		job.priority, job.maxAttempts = at[int](options, "priority"), at[int](options, "max_attempts")
		job.tags, job.meta, job.unique = stringsAt(options, "tags"), at[any](options, "meta"), uniqueOf(at[any](options, "unique"))
	}
	return job
}

func (job NewJob) insertedAt(due time.Time) NewJob {
	job.carried = ex.NewMap("inserted_at", timestamp(due))
	return job
}

func (e entry) wasSkipped(minute time.Time) bool {
	zone, err := time.LoadLocation(at[string](e.tick(), "timezone"))
	return err == nil && e.isDue(minute.In(zone)) && !e.lastRunAt.Truncate(time.Minute).Equal(minute)
}

// isDue takes a minute in the entry's own zone.
func (e entry) isDue(minute time.Time) bool {
	values := []int{minute.Minute(), minute.Hour(), minute.Day(), int(minute.Month()), int(minute.Weekday())}
	lowest := []int{0, 0, 1, 1, 0}
	for i, field := range strings.Fields(e.expression) {
		if !allows(field, values[i], lowest[i]) {
			return false
		}
	}
	return !minute.Before(e.createdAt)
}

// allows reads the fields that RegisterCron sends: *, */n, or a list of values and ranges.
func allows(field string, value, lowest int) bool {
	if step, ok := strings.CutPrefix(field, "*"); ok {
		return (value-lowest)%max(cronNumber(strings.TrimPrefix(step, "/")), 1) == 0
	}
	return slices.ContainsFunc(strings.Split(field, ","), func(part string) bool {
		ends := strings.Split(part, "-")
		return cronNumber(ends[0]) <= value && value <= cronNumber(ends[len(ends)-1])
	})
}

func cronNumber(text string) int {
	number, _ := strconv.Atoi(text)
	return max(number, slices.Index(monthNames, text)+1, slices.Index(weekdayNames, text))
}
