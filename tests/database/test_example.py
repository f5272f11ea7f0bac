"""examples/billing runs with no port, and does to the database what it does on Ecto."""

import pytest

from tests.database.harness import LANGUAGES, Application, Case, Suite
from tests.support.paths import EXAMPLES

PAYMENT = {"invoice_id": 1, "reference": "pay_2", "amount": "16.38"}
RUNS = {
    "Nightly": [{}, {"customer_id": 1}, {"customer_id": "2"}, {"customer_id": "none"}],
    "Renew": [{"subscription_id": number} for number in (1, 2, 3, 4, 5, 6, None)],
    "Chase": [{"invoice_id": number} for number in (1, 2, 3, 4)],
    "RecordPayment": [
        PAYMENT,
        PAYMENT | {"amount": 16.37},
        PAYMENT | {"amount": "0.004"},
        PAYMENT | {"reference": "pay_1"},
        PAYMENT | {"invoice_id": 9},
        PAYMENT | {"amount": -1, "reference": "'; drop table payments; --"},
        PAYMENT | {"amount": "1e20"},
        {"amount": "much", "reference": " "},
    ],
}
BILLING = Suite(
    "example",
    Application.read(EXAMPLES / "billing", repo="Billing.Repo"),
    [Case(f"Billing.Workers.{worker}", args) for worker, runs in RUNS.items() for args in runs],
)


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_worker_runs_alone_as_it_does_on_ecto(language, postgres, tmp_path):
    BILLING.compare(language, postgres, tmp_path).check()


@pytest.mark.live
def test_the_recording_is_what_ecto_gives(postgres, tmp_path):
    BILLING.check_recording(postgres, tmp_path)
