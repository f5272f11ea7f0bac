"""epi-contacts' worker that unlocks a session, on the tables that its migrations make."""

from tests.database.corpus.public import Public, ago, uuid_of
from tests.database.harness import Case

LOCKED, UNLOCKED, UNKNOWN = map(uuid_of, "abc")
_ATTEMPT = f'{{"id": "{uuid_of("d")}", "dob": "1990-02-03", "successful": false}}'

APPLICATION = Public(
    "epi-contacts",
    "EpiContacts.Repo",
    [
        Case("EpiContacts.UnlockIdentityConfirmationSessionWorker", {"session_id": session})
        for session in (LOCKED, UNLOCKED, UNKNOWN, "no uuid")
    ],
    {
        "identity_confirmation_sessions": [
            {"id": LOCKED, "locked_at": ago("15 min"), "attempts": f"[{_ATTEMPT}]"},
            {"id": UNLOCKED, "locked_at": ago("2 days"), "unlocked_at": ago("1 day")},
        ]
    },
    migrations=("priv/repo/migrations",),
    also_compiled=("EpiContacts.IdentityConfirmationSession.upsert_conflict_target",),
)
