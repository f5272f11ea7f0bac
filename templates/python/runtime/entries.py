"""The server's cron entries, which the specification spells one way and the servers another."""

from functools import partial
from urllib.parse import urlencode

from .patience import if_there, patiently
from .server import Record, ServerError, server

_LARGEST_PAGE = 200


def listed() -> dict[str, Record]:
    """Every entry by name, with `expression` and `job_template` however the server spelt them."""
    entries: dict[str, Record] = {}
    place: Record = {}
    while True:
        page = _page(urlencode({"limit": _LARGEST_PAGE} | place))
        items = page.get("crons") or page.get("cron_jobs") or []
        for entry in items:
            template = {name: entry.get(name) for name in ("type", "args", "options")}
            spelt = {"expression": entry.get("cron", ""), "job_template": template}
            entries[entry["name"]] = spelt | entry
        paging = page.get("pagination") or {}
        if not (items and paging.get("has_more")):
            return entries
        cursor = paging.get("next_cursor")
        place = {"cursor": cursor} if cursor else {"offset": place.get("offset", 0) + len(items)}


def register(name: str, expression: str, template: Record, timezone: str = "") -> None:
    body = {"name": name, "cron": expression, **template}
    body |= {"expression": expression, "job_template": template}
    if timezone:
        body |= {"timezone": timezone, "overlap_policy": "allow"}
        # Servers apply `timezone` to the first run only.
        body["expression"] = f"CRON_TZ={timezone} {expression}"
    patiently(partial(_replace, body))


def unregister(name: str) -> None:
    if_there(partial(server().unregister_cron, name))


def expression_of(entry: Record) -> str:
    """Its five fields, without a time zone."""
    return " ".join(entry["expression"].split()[-5:])


def _page(query: str) -> Record:
    try:
        return if_there(partial(server().crons, query)) or {}
    except ServerError as error:
        # A server without cron has no entries.
        if error.status != 501:
            raise
        return {}


def _replace(body: Record) -> None:
    try:
        server().register_cron(body)
    except ServerError as error:
        if error.status != 409:
            raise
        unregister(body["name"])
        server().register_cron(body)
