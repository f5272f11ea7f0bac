package runtime

// Registering schedules. Servers drop a cron job's options, so what they fire is a trigger.

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"app/internal/ex"
)

const (
	reboot  = "@reboot"
	skipped = "skipped: "
)

// IsCronFault reports whether one of RegisterCron's results leaves something for the user to do.
func IsCronFault(result string) bool {
	return strings.HasPrefix(result, "refused") || strings.HasPrefix(result, skipped+notPortedError("").Error())
}

// RegisterCron makes the server's entries match the project's. It returns what became of each, by name.
// An entry that was handed over and has left the crontab is deleted only if remove names it.
func RegisterCron(ctx context.Context, project *Project, remove ...string) (map[string]string, error) {
	s, err := open(ctx)
	if err != nil {
		return nil, err
	}
	existing, err := s.entries()
	if err != nil {
		return nil, err
	}
	report, left := map[string]string{}, maps.Clone(existing)
	maps.DeleteFunc(left, func(_ string, e entry) bool { return !project.owns(e) })
	var added []Schedule
	for _, schedule := range project.Schedules {
		if report[schedule.Name], err = s.register(project, schedule, existing); err != nil {
			return nil, err
		}
		if _, known := existing[schedule.Name]; !known && report[schedule.Name] == "registered" {
			added = append(added, schedule)
		}
		if schedule.Expression != reboot {
			delete(left, schedule.Name)
		}
	}

	for _, name := range remove {
		report[name] = "refused: not an entry that has left the crontab"
	}
	gone, published := slices.Concat(remove, renamed(left, added)), routesAmong(project, existing)
	for name, e := range left {
		// Once Oban has handed a schedule over, its crontab entry may be deleted.
		isHandedOver := project.Bridged
		if published != nil {
			isHandedOver = published.handsOver(e.jobType())
		}
		if isHandedOver && project.JobType(e.jobType()) != nil && !slices.Contains(gone, name) {
			report[name] = "kept: it was handed over; `cron --remove " + name + "` deletes it"
			continue
		}
		if err := s.unregisterEntry(name); err != nil {
			return nil, err
		}
		report[name] = "removed"
	}
	return report, nil
}

func (p *Project) owns(e entry) bool { return at[string](e.tick(), "app") == p.Name }

func (schedule Schedule) job() NewJob { return schedule.Job.withMoreMeta(schedule.Meta) }

// renamed returns the entries that new ones stand for, since a name comes from args and expression.
func renamed(left map[string]entry, added []Schedule) (names []string) {
	for _, same := range []struct{ time, args bool }{{true, true}, {true, false}, {false, true}} {
		added = filter(added, func(schedule Schedule) (isUnmatched bool) {
			job, _ := schedule.Job.prepared() // It has been registered.
			for _, name := range slices.Sorted(maps.Keys(left)) {
				if e := left[name]; !slices.Contains(names, name) && e.jobType() == job.policy.Type &&
					(e.expression == schedule.Expression) == same.time && ex.Equal(e.arg(0), job.args) == same.args {
					names = append(names, name)
					return false
				}
			}
			return true
		})
	}
	return names
}

func (s session) register(project *Project, schedule Schedule, existing map[string]entry) (string, error) {
	if policy := schedule.Job.policy; !project.isReady(policy.Type) {
		return skipped + policy.Type + " is not ready", nil
	} else if policy.Blocked != "" {
		return skipped + policy.Blocked, nil
	}
	template, err := cronTemplate(project, schedule)
	known, exists := existing[schedule.Name]
	switch {
	case ofError(err).Kind == NotPorted:
		return skipped + err.Error(), nil
	case err != nil:
		return "", err
	case schedule.Expression == reboot:
		return "runs when a worker starts", nil
	case exists && !project.owns(known):
		return "refused: an entry of this name belongs to someone else", nil
	case ex.Equal(essence(known.template), essence(template)):
		// Registering again would skip a run that is due at this moment.
		return "unchanged", nil
	}
	return "registered", s.registerEntry(schedule.Name, schedule.Expression, schedule.Timezone, template)
}

func cronTemplate(project *Project, schedule Schedule) (ex.Map, error) {
	job, err := schedule.job().prepared()
	if err != nil {
		return ex.Map{}, err
	}
	job.at = time.Time{}
	tick := object{
		"app": project.Name, "name": schedule.Name, "expression": schedule.Expression, "timezone": schedule.Timezone,
		// For when the entry has left the crontab.
		"job": object{
			"priority": job.priority, "max_attempts": job.maxAttempts, "tags": job.tags, "meta": job.meta, "unique": job.unique.rule(),
		},
	}
	if schedule.Weekdays != nil {
		tick["weekdays"] = schedule.Weekdays
	}
	if schedule.Job.instance != "" {
		tick["instance"] = schedule.Job.instance
	}
	return job.body().Delete("meta").Put("args", triggerArgs(job.args, tick)), nil
}

func triggerArgs(args, tick any) any {
	return ex.Normalize(ex.List{args, object{ours: object{"cron": tick}}})
}

func essence(template ex.Map) ex.List {
	return ex.List{at[any](template, "type"), at[any](template, "args"), at[any](template, "options", "queue")}
}

func (job NewJob) withMoreMeta(meta object) NewJob {
	job.meta = union(asMap(job.meta), asMap(meta))
	return job
}
