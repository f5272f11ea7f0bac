"""firezone's schedulers and sweepers, on the tables that its migrations make."""

from tests.database.corpus.public import Public, ago, uuid_of
from tests.database.harness import Case

ACTIVE, UNPAID, DISABLED, DUE, DUE_LATER = map(uuid_of, "abcde")
_ALL_FEATURES = '{"log_sinks": true, "idp_sync": true, "device_posture": true}'
_SINKS = {
    "Datadog": {"site": "datadoghq.eu"},
    "Elastic": {},
    "HTTP": {},
    "NewRelic": {"region": "EU"},
    "QRadar": {},
    "S3": {},
    "Sentinel": {},
    "Splunk": {},
}
_DIRECTORIES = ("Entra", "Google", "Okta")
_SWEEPERS = (
    "DeleteExpiredAPITokens", "DeleteExpiredClientTokens", "DeleteExpiredOneTimePasscodes",
    "DeleteExpiredPolicyAuthorizations", "DeleteExpiredPortalSessions", "DeleteOldAPIRequestLogs",
    "DeleteOldChangeLogs", "DeleteOldSessionLogs", "DeleteRotatedGatewayTokens",
    "PartitionFlowLogs", "SweepAccountDeletions",
)  # fmt: skip


def _two_of_five(**columns):
    """Rows that a scheduler takes, and one for each reason to leave a row out."""
    owners = [(ACTIVE, False), (ACTIVE, False), (ACTIVE, True), (UNPAID, False), (DISABLED, False)]
    return [{"account_id": owner, "is_disabled": is_off, **columns} for owner, is_off in owners]


def _around(column, limit="0 days", **columns):
    """Two rows from before the limit, and one from after it."""
    return [
        {column: ago(f"{limit} {shift}"), **columns} for shift in ("2 hours", "1 min", "-2 min")
    ]


APPLICATION = Public(
    "firezone",
    "Portal.Repo",
    [
        *(
            Case(f"Portal.{name}.Scheduler")
            for name in (*_SINKS, *_DIRECTORIES, "Crl", "Ocsp", "Intune", "Iru")
        ),
        *(Case(f"Portal.Workers.{name}") for name in _SWEEPERS),
        Case("Portal.Workers.DeleteExpiredPolicyAuthorizations", attempt=2),
        *(
            Case("Portal.Workers.DeleteAccount", {"account_id": account})
            for account in (DUE, DUE_LATER, ACTIVE, "no uuid")
        ),
    ],
    {
        "accounts": [
            {"id": ACTIVE, "features": _ALL_FEATURES},
            {"id": UNPAID, "features": '{"log_sinks": false}'},
            {"id": DISABLED, "features": _ALL_FEATURES, "is_disabled": True},
            {
                "id": DUE,
                "slug": "due",
                "is_disabled": True,
                "scheduled_deletion_at": ago("1 day"),
                "metadata": '{"stripe": {"customer_id": "cus_1"}}',
            },
            {"id": DUE_LATER, "is_disabled": True, "scheduled_deletion_at": ago("-1 day")},
        ],
        "actors": [
            {"account_id": DUE, "type": "account_admin_user", "email": "admin@example.com"},
            {"account_id": DUE, "type": "account_user", "email": "user@example.com"},
        ],
        "features": [
            {"feature": name, "enabled": True} for name in ("trust_anchors", "device_posture")
        ],
        **{
            f"{name.lower()}_log_sinks": _two_of_five(enabled_streams="{change}", **columns)
            for name, columns in _SINKS.items()
        },
        **{f"{name.lower()}_directories": _two_of_five(is_verified=True) for name in _DIRECTORIES},
        "intune_posture_providers": _two_of_five(is_verified=True),
        "iru_posture_providers": _two_of_five(is_verified=True, region="eu"),
        "revocation_endpoints": [
            *_two_of_five(crl_urls="{ldap://crl.example}", ocsp_urls="{http://ocsp.example}"),
            {
                "account_id": ACTIVE,
                "crl_urls": "{http://a.example}",
                "crl_next_update": ago("-2 h"),
            },
            {
                "account_id": ACTIVE,
                "crl_urls": "{http://b.example}",
                "crl_next_update": ago("-5 m"),
            },
        ],
        "api_tokens": _around("expires_at"),
        "client_tokens": _around("expires_at"),
        "one_time_passcodes": _around("expires_at"),
        "policy_authorizations": _around("expires_at"),
        "portal_sessions": _around("expires_at"),
        "api_request_logs": _around("inserted_at", "90 days"),
        "change_logs": _around("timestamp", "90 days", operation="insert", after="{}"),
        "session_logs": _around("timestamp", "90 days", context="portal"),
        "gateway_tokens": [
            {"device_id": uuid_of("old"), "rotated_at": ago("30 days")},
            {"device_id": uuid_of("new"), "rotated_at": ago("1 min")},
            {"device_id": uuid_of("never")},
            {"site_id": uuid_of("site"), "rotated_at": ago("30 days")},
        ],
    },
    migrations=("elixir/priv/repo/migrations", "elixir/priv/repo/manual_migrations"),
    migration_options="[migration_timestamps: [type: :timestamptz]]",
    libraries="ERL_LIBS_NEWER",
)
