"""transport-site's workers. Its migrations need PostGIS and TimescaleDB, so its schemas serve."""

import json

from tests.database.corpus.public import Public, ago
from tests.database.harness import Case

_RUNS = {
    "ArchiveMetricsJob": [{}, {"date": "2020-03-01"}, {"date": "2099-01-01"}],
    "Backfill.ResourceHistoryMetadataNonGTFS": [
        {"resource_history_id": 1, "backfill": True},
        {"resource_history_id": 2, "backfill": True},
        {"resource_history_id": 99},
    ],
    "Backfill.ResourceHistoryResourceId": [{}],
    "Backfill.ResourceHistorySchemaDetails": [{}],
    "CleanMultiValidationJob": [{}, {"static": True}, {"real_time": True}],
    "CleanOnDemandValidationJob": [{}, {"date": "2020-03-01"}],
    "DatabaseVacuumJob": [{}],
    "DatasetHistoryDispatcherJob": [{}],
    "DatasetQualityScoreDispatcher": [{}],
    "DedupeHistoryDispatcherJob": [{}],
    "Dummy.FailingJob": [{"some_id": 0}, {"some_id": 1}],
    "Dummy.JobA": [{"some_id": 1}],
    "Dummy.JobB": [{"some_id": "x"}],
    "GBFSMultiValidationDispatcherJob": [{}],
    "GTFSRTMetadataDispatcherJob": [{}],
    "GTFSRTMultiValidationDispatcherJob": [{}],
    "GTFSToGeoJSONConverterJob": [{}],
    "NeTExToGeoJSONConverterJob": [{}],
    "RefreshAutocompleteJob": [{}],
    "ResourceHistoryAndValidationDispatcherJob": [{}, {"mode": "reuser_improved_data"}],
    "ResourcesUnavailableDispatcherJob": [{}, {"only_unavailable": True}],
    "TableSizeHistoryJob": [{}],
    "UpdateCounterCacheJob": [{}],
}
_NOTIFIER = "Transport.Jobs.Workflow.ObanNotifier"
# What the raw SQL names beside the schemas' tables. Those of the two runners have a fixed size.
_DDL = """
create materialized view autocomplete as select custom_title from dataset;
create schema timescaledb_information;
create view timescaledb_information.hypertables as
  select 'public' as hypertable_schema, unnest('{oban_jobs,oban_peers,schema_migrations}'::text[])
  as hypertable_name;
create function hypertable_size(text) returns bigint return 1;
"""


def _dataset(is_active=True, is_hidden=False, kind="public-transit"):
    flags = {"is_active": is_active, "is_hidden": is_hidden}
    return {**flags, "type": kind, "organization_id": "org", "custom_tags": "{}"}


def _resource(dataset, kind, **columns):
    usual = {"is_available": True, "is_community_resource": False, "type": "main", "title": kind}
    return {**usual, "dataset_id": dataset, "format": kind, "url": "https://example.com", **columns}


def _history(resource, name, age, **payload):
    columns = {"resource_id": resource, "datagouv_id": name, "inserted_at": ago(age)}
    return {**columns, "payload": json.dumps(payload)}


def _validation(age, **columns):
    return {"result": '{"errors": 1}', "data_vis": "{}", "inserted_at": ago(age), **columns}


APPLICATION = Public(
    "transport-site",
    "DB.Repo",
    [Case(f"Transport.Jobs.{name}", args) for name, runs in _RUNS.items() for args in runs],
    {
        "metrics": [
            {"target": target, "event": "hit", "period": period, "count": count}
            for target, period, count in (
                ("a", "2020-03-01 01:00", 2),
                ("a", "2020-03-01 23:00", 5),
                ("a", "2020-03-02 00:00", 7),
                ("b", "2020-03-04 10:00", 1),
                ("b", "2020-03-04 11:00", 1),
                ("b", ago("1 day"), 1),
            )
        ],
        "dataset": [
            _dataset(),
            _dataset(is_hidden=True),
            _dataset(is_active=False),
            _dataset(kind="vehicles-sharing"),
        ],
        "resource": [
            _resource(1, "GTFS", datagouv_id="one"),
            _resource(1, "gtfs-rt"),
            _resource(1, "gtfs-rt", is_available=False),
            _resource(2, "csv", schema_name="stops", schema_version="1.0", datagouv_id="two"),
            _resource(3, "gtfs-rt"),
            _resource(4, "gbfs"),
            _resource(4, "csv"),
            _resource(1, "pdf", type="documentation"),
            _resource(1, "GTFS", is_community_resource=True),
            _resource(1, "GTFS", url="ftp://example.com"),
        ],
        "resource_history": [
            _history(1, "one", "1 day", format="GTFS", resource_metadata={"modes": ["bus"]}),
            _history(4, "two", "2 days", format="csv", resource_metadata={"modes": []}, size=1.5),
            _history(1, "one", "5 days", format="GTFS", uuid="new"),
            _history(1, "one", "6 days", format="NeTEx", uuid="newer"),
            _history(None, "one", "3 days", format="GTFS"),
            _history(None, "gone", "4 days", title="gbfs", dataset_id=4),
        ],
        "multi_validation": [
            *(
                _validation(
                    f"{days} days", resource_history_id=1, validator="GTFS transport-validator"
                )
                for days in (1, 2, 3, 4)
            ),
            *(_validation(age, resource_id=2) for age in ("1 day", "20 days", "40 days")),
            _validation("1 day", oban_args="{}"),
            _validation("1 day", oban_args="{}") | {"inserted_at": "2020-03-01 12:00"},
            _validation("1 day", oban_args="{}") | {"inserted_at": "2020-02-01 12:00"},
        ],
        "resource_metadata": [
            {"multi_validation_id": 1, "modes": "{bus,tram}", "features": "{fares}"},
            {"resource_id": 2, "inserted_at": ago("91 days")},
            {"resource_id": 2, "inserted_at": ago("89 days")},
            {"resource_id": 1, "inserted_at": ago("91 days")},
        ],
        "resource_unavailability": [{"resource_id": 1, "end": ago("1 day")}, {"resource_id": 3}],
        "reuser_improved_data": [{"dataset_id": 1}, {"dataset_id": 2}],
    },
    ddl=_DDL,
    also_compiled=(
        "DB.DataConversion.__schema__",
        f"{_NOTIFIER}.notify_workflow",
        "Transport.Jobs.SingleGTFSToGeoJSONConverterJob.converter",
        "Transport.Jobs.SingleNeTExToGeoJSONConverterJob.converter",
    ),
    files={
        "config/config.exs": f"import Config\nconfig :transport, workflow_notifier: {_NOTIFIER}"
    },
)
