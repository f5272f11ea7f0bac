"""What bodies read of the application environment, and that no secret is copied."""

import json

import pytest

from tests.bodies.translating import performing, program

SECRET = "hunter2"


def settings(config, code="Application.get_env(:shop, :mail)"):
    return performing(code, config=config).settings


def test_only_what_is_read_is_copied_with_its_types():
    assert settings("""
        config :shop, :mail, mode: :fast, adapter: Shop.Smtp, size: 5, pair: {1, "a"}, map: %{a: 1}
        config :shop, :unread, 1
    """) == {
        "shop": {
            "mail": {
                "$keyword": {
                    "mode": {"$atom": "fast"},
                    "adapter": {"$module": "Shop.Smtp"},
                    "size": 5,
                    "pair": {"$tuple": [1, "a"]},
                    "map": {"$map": [[{"$atom": "a"}, 1]]},
                }
            }
        }
    }


def test_a_key_that_nothing_sets_is_absent():
    assert settings("config :shop, :other, 1") == {}


def test_without_the_configuration_a_key_is_unknown_and_not_absent():
    assert "$unknown" in settings(None)["shop"]["mail"]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ('System.fetch_env!("A")', {"$env": "A"}),
        ('System.get_env("A")', {"$env": "A", "default": None}),
        ('System.get_env("A", "x")', {"$env": "A", "default": "x"}),
        ('System.get_env("A") || "x"', {"$env": "A", "default": "x"}),
        ('System.get_env("A") || raise("unset")', {"$env": "A"}),
        (
            'String.to_integer(System.get_env("A", "5"))',
            {"$env": "A", "default": 5, "as": "integer"},
        ),
    ],
)
def test_environment_variables_stay_environment_variables(value, expected):
    assert settings(f"config :shop, mail: {value}") == {"shop": {"mail": expected}}


@pytest.mark.parametrize(
    "value",
    [
        'System.get_env("A") && "x"',
        'System.get_env("A") == "true"',
        'if(System.get_env("A"), do: 1, else: 2)',
        'System.get_env("A") || System.get_env("B")',
        'System.get_env("A") || 5',
    ],
)
def test_other_uses_of_a_variable_are_unknown(value):
    assert "$unknown" in settings(f"config :shop, mail: {value}")["shop"]["mail"]


@pytest.mark.parametrize(
    "value",
    [
        f'[password: "{SECRET}"]',
        f'[api_keys: [live: "{SECRET}"]]',
        f'%{{"clientSecret" => "{SECRET}"}}',
        f'[url: "smtp://shop:{SECRET}@mail.example"]',
        f'[url: "https://mail.example/?token={SECRET}"]',
        f'[headers: [{{"Authorization", "{SECRET}"}}]]',
        f'[account: "sk_live_{SECRET}"]',
        f'[account: "9f8e7d6c5b4a39281706{SECRET}"]',
        f'[token: System.get_env("TOKEN", "{SECRET}")]',
        f'[token: Shop.Vault.open("{SECRET}")]',
        f'[login: {{"shop", "{SECRET}"}}]',
    ],
)
def test_secrets_are_not_copied(value):
    translated = performing(
        "Application.get_env(:shop, :mail)", config=f"config :shop, mail: {value}"
    )
    assert SECRET not in json.dumps(translated.settings)
    assert {note.code for note in translated.notes} == {"setting_needs_value"}
    assert not any(SECRET in note.message for note in translated.notes)


def test_a_computed_key_copies_only_the_keys_that_the_worker_names():
    translated = program(
        "def perform(_), do: {:ok, get(:size)}\ndefp get(key), do: Application.get_env(:shop, key)",
        config='config :shop, size: 5, host: "internal"',
    )
    assert translated.settings["shop"]["size"] == 5
    assert "$unknown" in translated.settings["shop"]["host"]
    assert translated.notes == ()
