"""Seeded queries over the schemas of queries/, with values that fit and values that do not."""

import random
from typing import NamedTuple

from tests.database.cases import Case

FIELDS = {
    "Author": {"id": "id", "name": "text", "age": "int", "born_on": "date", "role": "role",
               "token": "uuid"},
    "Post": {"id": "id", "title": "text", "views": "int", "rating": "float", "price": "decimal",
             "pinned": "bool", "state": "state", "published_at": "utc", "edited_at": "naive",
             "author_id": "id"},
    "Comment": {"id": "uuid", "text": "text", "likes": "int", "post_id": "id"},
    "Tag": {"id": "id", "name": "text"},
}  # fmt: skip
ASSOCIATIONS = {
    "Author": {"posts": "Post", "drafts": "Post", "comments": "Comment", "tags": "Tag"},
    "Post": {"author": "Author", "comments": "Comment", "liked": "Comment", "tags": "Tag",
             "main_tags": "Tag"},
    "Comment": {"post": "Post", "author": "Author"},
    "Tag": {},
}  # fmt: skip
_UUID = "00000000-0000-0000-0000-00000000000"
# What may be written in a query, what may be pinned, and what a job's args may hold.
_VALUES = {
    "id": (["1", "2", "3"], [], [1, 2, "3", 9]),
    "int": (["0", "3", "20", "-1"], [], [0, 10, "20", 36]),
    "text": (['"ada"', '"bo"', '"o\'neil"', '""'], [], ["ada", "go", "nice", "é"]),
    "float": (["0.5", "4.5"], [], [2, 4.5, "0.5"]),
    "decimal": (["10", "0.5"], ['Decimal.new("9.99")'], [10, 0.5, "9.99"]),
    "bool": (["true", "false"], [], [True, False, "1", "false"]),
    "state": ([":draft", ":live"], [":gone", ":live"], ["draft", "live"]),
    "role": ([":reader", ":owner"], [":editor"], ["owner", 1]),
    "uuid": ([], [], [f"{_UUID}a", f"{_UUID}B", f"{_UUID}c"]),
    "date": ([], ["~D[2006-02-28]", "~N[2000-01-01 10:00:00]"], ["2006-03-01", "1990-12-10"]),
    "utc": ([], ["~U[2020-03-01 08:30:00.5Z]", "~N[2021-06-15 00:00:00]"],
            ["2020-01-31T13:00:00+01:00", "2021-01-01 00:00"]),
    "naive": ([], ["~N[2020-02-01 00:00:00.123456]", "~U[2021-06-15 00:00:00Z]"],
              ["2020-01-01T00:00:00"]),
}  # fmt: skip
_UNFIT = [None, "x", 1.5, [1], {"a": 1}, True, 2**40, ""]
_DIRECTIONS = ["asc", "desc", "asc_nulls_first", "desc_nulls_last"]
_COMPARISONS = ["==", "==", "!=", "<", ">", "<=", ">="]


class Source(NamedTuple):
    name: str
    schema: str


class _Writer:
    def __init__(self, rng):
        self.rng, self.pick, self.args = rng, rng.choice, {}
        self.subqueries = set()  # `struct/2` of one is refused

    def chance(self, share):
        return self.rng.random() < share

    def given(self, value):
        self.args[name := f"a{len(self.args)}"] = value
        return f'args["{name}"]'

    def outside(self, kind):
        _, pinned, given = _VALUES[kind]
        if pinned and self.chance(0.4):
            return self.pick(pinned)
        return self.given(self.pick(_UNFIT if self.chance(0.06) else given))

    def value(self, kind):
        written = _VALUES[kind][0]
        return self.pick(written) if written and self.chance(0.4) else f"^{self.outside(kind)}"

    def field(self, sources, *kinds):
        """A field and its kind. Where none is of these kinds, any will do."""
        every = [(f"{one.name}.{name}", kind) for one in sources
                 for name, kind in FIELDS[one.schema].items()]  # fmt: skip
        return self.pick([one for one in every if one[1] in kinds] or every)

    def members(self, kind):
        written, _, given = _VALUES[kind]
        if written and self.chance(0.3):
            return f"[{', '.join(self.rng.sample(written, self.pick([0, 1, 2])))}]"
        if self.chance(0.3):
            return f"[^{self.outside(kind)}, {self.value(kind)}]"
        listed = self.rng.sample(given, self.rng.randint(0, len(given)))
        return "^" + self.given(self.pick(_UNFIT) if self.chance(0.1) else listed)

    def test(self, sources, depth=2):
        field, kind = self.field(sources)
        post = next((one.name for one in sources if one.schema == "Post"), None)
        match self.rng.randrange(13):
            case 0 | 1 if depth:
                left, right = self.test(sources, depth - 1), self.test(sources, depth - 1)
                return f"({left} {self.pick(['and', 'or'])} {right})"
            case 2 if depth:
                return f"not ({self.test(sources, depth - 1)})"
            case 3:
                return f"{self.pick(['', 'not '])}is_nil({field})"
            case 4 | 5:
                return f"{field} {self.pick(['in', 'not in'])} {self.members(kind)}"
            case 6:
                return f"{field} {self.pick(_COMPARISONS)} {self.field(sources, kind)[0]}"
            case 7 if kind == "text":
                pattern = self.pick(['"%a%"', '"B_"', "^" + self.given("%o%")])
                return f"{self.pick(['like', 'ilike'])}({field}, {pattern})"
            case 8 if post:
                return self.pick([
                    f"{self.value('text')} in {post}.labels", f'"a" in {post}.labels',
                    f'{post}.meta["kind"] == "news"', f'{post}.meta["deep"]["on"] == true',
                    f'{post}.meta["n"] == ^{self.given(2)}', f'is_nil({post}.meta["list"][0])',
                    f'{post}.labels == ^{self.given(["b"])}', f'{post}.labels == []',
                ])  # fmt: skip
            case 9 if kind in ("id", "int"):
                return f"{self.number(sources)} {self.pick(_COMPARISONS)} {self.pick('0139')}"
            case 10 if depth:
                inner = [Source(f"s{depth}", self.pick(list(FIELDS)))]
                other, other_kind = self.field(inner, kind)
                head = f"from(s{depth} in {inner[0].schema}, where: {self.test(inner, 0)}"
                if other_kind == kind:
                    return f"{field} in subquery({head}, select: {other}))"
                return f"exists({head}))"
            case 11 if kind in ("utc", "naive"):
                amount = self.pick(["1", "30", "^" + self.given(self.pick([2, 0.5]))])
                unit = self.pick(["day", "month", "hour"])
                return self.pick([
                    f'{field} < ago({amount}, "{unit}")', f'{field} < from_now({amount}, "{unit}")',
                    f'datetime_add({field}, {amount}, "{unit}") > {self.value("naive")}',
                ])  # fmt: skip
        sides = [field, self.value(kind)]
        self.rng.shuffle(sides)
        return f" {self.pick(_COMPARISONS)} ".join(sides)

    def number(self, sources):
        field, kind = self.field(sources, "int", "id")
        if kind not in ("int", "id"):
            return "1"
        return self.pick([
            f"{field} {self.pick('+-*/')} {self.pick('123')}", f"coalesce({field}, 0)",
            f"({field} - 1) * -2", f"{field} + type(^{self.outside('int')}, :integer)",
            f'fragment("? % 2", {field})',
        ])  # fmt: skip

    def column(self, sources):
        field, kind = self.field(sources)
        match self.rng.randrange(10):
            case 0:
                return self.number(sources)
            case 1:
                return self.test(sources, 0)
            case 2:
                return f"coalesce({field}, {self.field(sources, kind)[0]})"
            case 3:
                return f"type(^{self.outside(kind)}, {field})"
            case 4:
                return self.pick([f"type({field}, :string)", f'fragment("?", {field})', "7", '"k"'])
            case 5 if kind == "date":
                return f'date_add({field}, {self.pick(["1", "-2", "^3"])}, "month")'
        return field

    def selection(self, sources):
        source = self.pick(sources)
        names = ", ".join(f":{name}" for name in self.rng.sample(list(FIELDS[source.schema]), 2))
        first, second = self.column(sources), self.column(sources)
        taking = "map" if source.name in self.subqueries else "struct"
        return self.pick([
            first, f"{{{first}, {second}}}", f"[{first}, {second}]",
            f"%{{a: {first}, b: {{:ok, {second}}}}}", source.name, f"{{{first}, {source.name}}}",
            f"map({source.name}, [{names}])", f"{taking}({source.name}, [{names}])",
            f"merge(map({source.name}, [{names}]), %{{x: {first}}})",
        ])  # fmt: skip

    def aggregate(self, sources):
        number, kind = self.field(sources, "int", "decimal", "float")
        ordered, _ = self.field(sources, "int", "date", "utc", "naive", "decimal", "role", "id")
        choices = ["count()", f"count({number})", f"count({number}, :distinct)"]
        choices += [f"{self.pick(['min', 'max'])}({ordered})"]
        choices += [f"sum({number})", f"avg({number})"] * (kind in ("int", "decimal", "float"))
        chosen = self.pick(choices)
        return f"filter({chosen}, {self.test(sources, 0)})" if self.chance(0.2) else chosen

    def joins(self, sources, kinds, most):
        """Adds to `sources`, and gives the clauses."""
        clauses = []
        for number in range(self.rng.randint(0, most)):
            owner, name, kind = self.pick(sources), f"j{number}", self.pick(kinds)
            if associations := list(ASSOCIATIONS[owner.schema].items()):
                association, schema = self.pick(associations)
                sources.append(Source(name, schema))
                on = f", on: {self.test(sources[-1:], 0)}" if self.chance(0.3) else ""
                clauses.append((kind, f"{name} in assoc({owner.name}, :{association}){on}"))
            else:
                sources.append(joined := Source(name, self.pick(["Author", "Post"])))
                table = joined.schema
                if self.chance(0.5):
                    self.subqueries.add(name)
                    table = f"subquery(from(s in {table}, where: s.id < {self.value('id')}))"
                clauses.append((kind, f"{name} in {table}, on: {name}.id == {owner.name}.id"))
        return clauses

    def filters(self, sources):
        kinds = self.rng.choices(["where", "where", "or_where"], k=self.pick([0, 1, 1, 2, 3]))
        return [(kind, self.test(sources)) for kind in kinds]

    def query(self, sources, clauses, head=None):
        """In keyword form, or as a pipe."""
        head = head or sources[0].schema
        if self.chance(0.5):
            rest = "".join(f", {kind}: {text}" for kind, text in clauses)
            return f"from({sources[0].name} in {head}{rest})"
        steps, known = [head], 1
        for kind, text in clauses:
            bindings = ", ".join(one.name for one in sources[:known])
            if kind.endswith("join"):
                known += 1
                qualifier = kind.removesuffix("join").strip("_") or "inner"
                steps.append(f"join(:{qualifier}, [{bindings}], {text})")
            else:
                steps.append(f"{kind}([{bindings}], {text})")
        return " |> ".join(steps) if clauses else head

    def write(self, sources):
        clauses = [*self.joins(sources, ["join"], 1), *self.filters(sources)]
        first = sources[0]
        clauses += [("select", f"{first.name}.id")] * (is_returned := self.chance(0.3))
        if self.chance(0.3):
            call = f"Repo.delete_all({self.query(sources, clauses)})"
        else:
            name, kind = self.pick(list(FIELDS[first.schema].items())[1:])
            operation = "inc" if kind in ("int", "decimal", "float") and self.chance(0.5) else "set"
            changes = f"[{operation}: [{name}: {self.outside(kind)}]]"
            if self.chance(0.4):
                clauses.append(("update", f"[{operation}: [{name}: {self.value(kind)}]]"))
                changes = "[]"
            call = f"Repo.update_all({self.query(sources, clauses)}, {changes})"
        return f"{{count, ids}} = {call}\n{{count, Enum.sort(ids)}}" if is_returned else call

    def read(self, sources):
        head = None
        if self.chance(0.15):
            inner = [Source("i", sources[0].schema)]
            self.subqueries.add(sources[0].name)
            head = f"subquery({self.query(inner, self.filters(inner))})"
        kinds = ["join", "left_join", "left_join", "right_join", "full_join"]
        clauses = [*self.joins(sources, kinds, 2), *self.filters(sources)]
        field, kind = self.field(sources[:1], "int", "id", "decimal")
        match self.rng.randrange(10):
            case 0:
                return f"Repo.exists?({self.query(sources, clauses, head)})"
            case 1:
                function = self.pick(["sum", "avg", "min", "max"]) if kind != "uuid" else "count"
                asked = self.pick([":count", f":{function}, :{field.partition('.')[2]}"])
                return f"Repo.aggregate({self.query(sources, clauses, head)}, {asked})"
            case 2 | 3:
                key = self.field(sources)[0]
                clauses += [("group_by", key), ("order_by", key)]
                clauses += [("having", f"count() > ^{self.given(1)}")] * self.chance(0.3)
                clauses.append(("select", f"{{{key}, {self.aggregate(sources)}}}"))
                return f"Repo.all({self.query(sources, clauses, head)})"
            case 4:
                other = [Source("u", sources[0].schema)]
                column = field.replace(sources[0].name + ".", "u.")
                second = self.query(other, [*self.filters(other), ("select", column)])
                how = self.pick(["union", "union_all", "except", "intersect"])
                first = self.query(sources, [*clauses, ("select", field)], head)
                return f"Enum.sort(Repo.all({how}({first}, ^({second}))))"
        return self.listing(sources, clauses, head)

    def listing(self, sources, clauses, head):
        if self.chance(0.1):
            clauses.append(("distinct", f"[{self.pick(_DIRECTIONS)}: {self.field(sources)[0]}]"))
        orders = [f"{self.pick(_DIRECTIONS)}: {self.field(sources)[0]}"] * self.chance(0.6)
        orders += [f"asc: {one.name}.id" for one in sources]
        clauses.append(("order_by", f"[{', '.join(orders)}]"))
        clauses += [("limit", self.value("id"))] * self.chance(0.3)
        clauses += [("offset", self.value("id"))] * self.chance(0.1)
        associations = list(ASSOCIATIONS[sources[0].schema])
        if self.chance(0.8):
            clauses.append(("select", self.selection(sources)))
        elif associations and not any("right" in kind or "full" in kind for kind, _ in clauses):
            clauses += [("preload", f"[:{associations[0]}]")] * (sources[0].schema != "Author")
        function = self.pick(["all", "all", "all", "all", "one", "one!"])
        return f"Repo.{function}({self.query(sources, clauses, head)})"


def queries(seed, count):
    rng = random.Random(seed)
    cases = {}
    while len(cases) < count:
        writer = _Writer(rng)
        sources = [Source("x", rng.choice(["Post", "Post", *FIELDS]))]
        code = writer.write(sources) if writer.chance(0.2) else writer.read(sources)
        used = {name: value for name, value in writer.args.items() if f'"{name}"' in code}
        cases.setdefault(code, Case(code, used))
    return list(cases.values())
