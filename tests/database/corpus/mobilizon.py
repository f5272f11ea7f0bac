"""mobilizon's worker that prunes tokens. Its migrations need PostGIS, so its schemas serve."""

from tests.database.corpus.public import Public, ago
from tests.database.harness import Case

APPLICATION = Public(
    "mobilizon",
    "Mobilizon.Storage.Repo",
    [
        Case("Mobilizon.Service.Workers.CleanApplicationData", {"type": kind})
        for kind in ("application", "application_token", "application_device_activation", "other")
    ],
    {
        "application_tokens": [
            {"status": status, "inserted_at": ago(age)}
            for status in ("success", "pending", "access_denied")
            for age in ("1 day", "10 s")
        ],
        "application_device_activation": [{"expires_in": at} for at in (900, 2**31 - 1, None)],
    },
    left_out=("Mobilizon.Users.User", "Mobilizon.Web"),
    libraries="ERL_LIBS_ECTO_ENUM",
)
