"""Puts together everything that an application does with Oban."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain

from oban2ojs.config import Config
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.parser import is_wide
from oban2ojs.model.findings import Note
from oban2ojs.model.oban import Application, CronEntry, Instance, NewJob
from oban2ojs.model.source import Sources, Span
from oban2ojs.oban import arg_keys, ash, config_files, coupling, instance_notes, pro, project
from oban2ojs.oban.cron import CronReader
from oban2ojs.oban.declarations import Declarations
from oban2ojs.oban.inserts import InsertReader
from oban2ojs.oban.instances import InstanceReader
from oban2ojs.oban.job_evaluator import JobEvaluator
from oban2ojs.oban.job_secrets import secret_notes
from oban2ojs.oban.jobs import Jobs
from oban2ojs.oban.queue_calls import find_queue_calls
from oban2ojs.oban.queue_changes import QueueChanges
from oban2ojs.oban.setups import find_setups
from oban2ojs.oban.startup import StartupEvaluator
from oban2ojs.oban.workers import WorkerReader
from oban2ojs.oban.workflows import read_workflows


def read_application(sources: Sources, index: Index, config: Config) -> Application:
    index.supplied.give(config.env, config.values)
    index.supplied.public_settings = config.public_settings
    index.supplied.harmless_macros = config.harmless_macros
    index.supplied.ports, index.supplied.untyped = config.ports, config.untyped
    index.supplied.translated = config.translated
    index.supplied.config_files = config.config_files
    declarations = Declarations(index)
    version = project.oban_version(sources)
    evaluator = JobEvaluator(index, declarations, config, version)
    jobs = Jobs(evaluator)
    worker_reader = WorkerReader(evaluator, config)
    workers = [worker_reader.read(one) for _, one in sorted(declarations.workers.items())]
    insert_reader = InsertReader(evaluator, declarations, jobs, config)
    inserts = insert_reader.read()
    instances, cron, config_notes = _instances_and_cron(evaluator, declarations, jobs, config)
    workflows = read_workflows(evaluator, declarations, jobs, insert_reader.graphs)
    uses = [
        *coupling.find_uses(evaluator, declarations),
        *coupling.testing_uses(sources.test_files),
    ]

    sent: dict[object, list[NewJob]] = defaultdict(list)
    for job in [*(job for insert in inserts for job in insert.jobs), *(one.job for one in cron)]:
        sent[job.worker].append(job)
    queues = [job.options.queue for job in chain.from_iterable(sent.values())]
    queues += [worker.options.queue for worker in workers]
    changes = QueueChanges(
        index,
        find_queue_calls(evaluator, declarations),
        [name for name in queues if isinstance(name, str)],
        config.limits,
    )
    instances = changes.applied_to(instances)
    notes = [
        *declarations.duplicates(),
        *declarations.out_of_reach(),
        *worker_reader.notes,
        *jobs.notes,
        *secret_notes(job for insert in inserts for job in insert.jobs),
        *secret_notes(entry.job for entry in cron if entry.active),
        *config_notes,
        *changes.notes(),
        *ash.notes(index),
        *config_files.notes(index),
        *pro.application_notes(evaluator, declarations),
        *_unused_settings(config, index, declarations, insert_reader.used_settings, instances),
    ]
    doctor, failures = None, _failures(sources, index)
    if sources.doctor_config is not None:
        doctor, doctor_index = project.doctor_settings(sources.doctor_config)
        failures += _parse_failures(doctor_index)
    return Application(
        name=project.application_name(sources, instances),
        workers=tuple(arg_keys.with_jobs(worker, sent[worker.module]) for worker in workers),
        inserts=tuple(inserts),
        cron=tuple(cron),
        instances=tuple(instances),
        workflows=tuple(workflows),
        uses=tuple(uses),
        notes=tuple(dict.fromkeys([*failures, *notes])),
        unread_files=tuple(sorted(note.span.file for note in failures)),
        oban_version=version,
        versions=project.versions(sources),
        doctor=doctor,
    )


def _instances_and_cron(
    evaluator: JobEvaluator, declarations: Declarations, jobs: Jobs, config: Config
) -> tuple[list[Instance], list[CronEntry], list[Note]]:
    index = evaluator.index
    startup, cron = StartupEvaluator(index), CronReader(evaluator, jobs)
    setups = find_setups(startup, declarations)
    readers = [InstanceReader(index, setup, evaluator.oban_version) for setup in setups]
    instances = [reader.instance(config) for reader in readers]
    for reader in readers:
        cron.take_instance(reader)
    paths = {*declarations.files, *startup.followed, *index.settings.files}
    cron.take_the_rest(sorted(paths), startup.followed, instances[0].name if instances else "Oban")
    notes = instance_notes.notes(index, list(zip(readers, instances, strict=True)))
    return instances, cron.entries, [*cron.notes, *notes]


def _failures(sources: Sources, index: Index) -> list[Note]:
    for path, file in index.files.items():
        if is_wide(file.data):
            index.parsed(path)
    unopened = [_unreadable(path, 1, cause) for path, cause in sources.unreadable]
    return unopened + _parse_failures(index)


def _parse_failures(index: Index) -> list[Note]:
    return [_unreadable(path, one.line, str(one)) for path, one in sorted(index.failures.items())]


def _unreadable(path: str, line: int, cause: str) -> Note:
    return Note("unreadable_file", Span(path, line, line), f"cannot read {path}: {cause}")


def _unused_settings(
    config: Config,
    index: Index,
    declarations: Declarations,
    used_inserts: set[str],
    instances: list[Instance],
) -> Iterator[Note]:
    """A misspelt name would otherwise be ignored without a word."""
    workers = declarations.workers.keys()
    queues = {queue.name for instance in instances for queue in instance.queues}
    named_workers = {name for names in config.inserts.values() for name in names}
    asked = {name for script in index.settings.scripts for name in script.asked}
    strays = [
        (
            "config_files",
            "configuration file",
            config.config_files.keys() - asked - index.files.keys(),
        ),
        ("types", "worker", config.types.keys() - workers),
        ("workers", "worker", config.workers.keys() - workers),
        ("inserts", "worker", named_workers - workers),
        ("inserts", "insert", config.inserts.keys() - used_inserts),
        (
            "functions",
            "module or function",
            _unknown_functions(index, config.ports + config.translated + config.untyped),
        ),
        ("limits", "configured queue", config.limits.keys() - queues),
        ("values", "expression", index.supplied.absent_from(index.files.values())),
    ]
    for table, kind, names in strays:
        for name in sorted(names):
            message = f"`{name}` under [{table}] names no {kind} of this application"
            yield Note("unused_setting", config.span_of(name), message)


def _unknown_functions(index: Index, names: Iterable[str]) -> set[str]:
    def is_known(name: str) -> bool:
        path, _, arity = name.partition("/")
        owner, _, function = path.rpartition(".")
        module = index.module(owner if arity else name)
        return module is not None and (not arity or bool(module.function(function, int(arity))))

    return {name for name in names if not is_known(name)}
