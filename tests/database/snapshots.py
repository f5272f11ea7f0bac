"""Putting a database back to its seed rows, and reading what a case did to them."""

import json
from collections import Counter
from decimal import Decimal

_TABLES = """
select oid::regclass::text, relkind = 'r' from pg_class
where relkind in ('r', 'p') and not relispartition and relname not in ('oban_jobs', 'oban_peers')
  and relnamespace::regnamespace::text !~ '^(pg_|information_schema)'
order by 1
"""
_SEQUENCES = "select '', last_value || sequencename from pg_sequences where last_value is not null"
_PARTITIONS = """
select 'partition', json_build_object('id', relname, 'for', pg_get_expr(relpartbound, oid))::text
from pg_class where relispartition and relkind = 'r'
"""


class Tables:
    """The tables that the database has now. Any that a runner adds later are its own."""

    def __init__(self, connection, seed):
        self._connection = connection
        tables = connection.execute(_TABLES).fetchall()
        stored = [name for name, has_rows in tables if has_rows]
        # A vacuum would change plans and the order of unsorted rows in the middle of a run.
        for name in stored:
            connection.execute(f"alter table {name} set (autovacuum_enabled = off)")
        each = (f"select $${name}$$, to_json(t.*)::text from {name} t" for name, _ in tables)
        self._reading = " union all ".join([*each, _SEQUENCES, _PARTITIONS])
        names = ", ".join(name for name, _ in tables)
        self._seeding = f"truncate {names} restart identity cascade; {seed}" if names else ""
        self._follows_clock = "now()" in seed or "current_" in seed
        self._seeded, self._is_seeded = Counter(), False

    def _read(self):
        return Counter(self._connection.execute(self._reading).fetchall())

    def reset(self):
        """Returns the rows as text."""
        if self._follows_clock or not self._is_seeded:
            self._connection.execute(self._seeding)
            self._seeded = self._read()
        return "\n".join(row for _, row in self._seeded)

    def changes(self):
        """A line for each row that differs from the seed's. An update shows only what it set."""
        now = self._read()
        self._is_seeded = now == self._seeded
        gone, come = _parsed(self._seeded - now), _parsed(now - self._seeded)
        lines = []
        for table, row in come:
            earlier = [old for name, old in gone if name == table and _key(old) == _key(row)]
            if len(earlier) == 1:
                gone.remove((table, earlier[0]))
                set_ = {name: value for name, value in row.items() if value != earlier[0].get(name)}
                lines.append(f"updated {table} {_text(_key(row))} to {_text(set_)}")
            else:
                filled = {name: value for name, value in row.items() if value != "null"}
                lines.append(f"inserted {table} {_text(filled)}")
        for table, row in gone:
            is_unique = sum(_key(old) == _key(row) for old in self._seeded_in(table)) == 1
            lines.append(f"deleted {table} {_text(_key(row) if is_unique else row)}")
        return lines

    def _seeded_in(self, table):
        rows = Counter({key: count for key, count in self._seeded.items() if key[0] == table})
        return [row for _, row in _parsed(rows)]


def _parsed(rows):
    found = []
    for table, row in rows.elements():
        if table:
            columns = json.loads(row, parse_float=Decimal)
            found.append((table, {name: json_text(value) for name, value in columns.items()}))
    return found


def _key(row):
    return {"id": row["id"]} if "id" in row else row


def _text(row):
    return f"({', '.join(f'{name}={value}' for name, value in row.items())})"


def json_text(value):
    """Keeps the scale of a number, so that 1.50 is not 1.5."""
    match value:
        case Decimal():
            return str(value)
        case list():
            return f"[{','.join(map(json_text, value))}]"
        case dict():
            members = (f"{json_text(name)}:{json_text(value[name])}" for name in sorted(value))
            return f"{{{','.join(members)}}}"
    return json.dumps(value, ensure_ascii=False)
