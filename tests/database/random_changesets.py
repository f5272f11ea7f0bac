"""Seeded pipelines of Ecto.Changeset's functions, over the schemas in changesets/."""

import random

from tests.database.harness import Case

_PARAMS_EACH = 4
_ID = "aaaaaaaa-0000-4000-8000-00000000000"
_ODD = [None, "", "  ", 7, "x", [], {}, True]
_TEXTS = ["Lamp", "taken", "Zoë", "e\u0301", " pad ", "a@b.c", "a much longer name"]
# What a form or a job may give for each field.
_PARAMS = {
    "name": _TEXTS,
    "code": ["T", "L1", "ab-1"],
    "count": [1, 3, "3", "-2", "+4", 60, "1.5", 2.5, "7 "],
    "weight": [1.5, 2, "1.5", "1e3", "3", ".5", -0.25],
    "price": ["2.5", "2.50", 3, 0.1, "1e2", "-0", "NaN", "1,5"],
    "active": [True, False, "true", "0", "yes", 1],
    "state": ["draft", "live", "gone"],
    "level": ["low", "high", 1, 5, "5", 2],
    "flags": [["red"], ["blue", "", "red"], ["red", "green"], [None]],
    "labels": [["a", "b"], ["a", " ", "c"], ["z"], [1], [None, "a"]],
    "sizes": [{"s": 1}, {"s": "2", "m": None}, {"s": "big"}],
    "extra": [{"a": [1, None]}, {"a": 1, "b": 2}],
    "blob": ["bytes", " "],
    "token": [f"{_ID}1", f"{_ID}A".upper(), "sixteen bytes ok", "aaaa"],
    "day": ["2020-02-29", "2021-02-29", "2020-03-01T10:00:00Z",
            {"year": "2001", "month": 2, "day": 3}],
    "opens": ["09:30", "09:30:15.5", "24:00:00", {"hour": 9, "minute": "5"}],
    "seen_at": ["2020-01-02T03:04:05Z", "2020-01-02 05:04:05.9+02:00", "2020-01-02T03:04",
                "2020-01-02"],
    "sold_at": ["2020-01-02T03:04:05", "2020-01-02T03:04:05.120Z"],
    "secret": ["hush", "other"],
    "maker_id": [1, "1", 99],
}  # fmt: skip
# What code may give.
_VALUES = {
    "name": ['"Lamp"', '"taken"', '"new"', '""', '" "'],
    "code": ['"T"', '"L1"', '"none"'],
    "count": ["1", "3", "3.0", "-1", "70"],
    "weight": ["1.5", "0.0", "2"],
    "price": ['Decimal.new("2.5")', 'Decimal.new("2.500")', 'Decimal.new("-1")', "4"],
    "active": ["true", "false"],
    "state": [":draft", ":live"],
    "level": [":low", ":high"],
    "flags": ["[:red]", "[]"],
    "labels": ['["a", "b"]', '["b", "a"]', "[]"],
    "extra": ["%{}", '%{"a" => 1}'],
    "day": ["~D[2020-02-29]", "~D[2019-01-01]"],
    "seen_at": ["~U[2020-01-02 03:04:05Z]", "~U[2020-01-02 03:04:05.000Z]",
                "~U[2021-01-01 00:00:00Z]"],
    "secret": ['"hush"'],
    "version": ["2", "2_147_483_647"],
    "maker_id": ["1", "99"],
}  # fmt: skip
_PLACES = [
    "Samples.place(1)", "Samples.place(2)", '%Place{city: "Oslo"}', '%{city: "Pisa"}', "[floor: 4]",
    f'%{{id: "{_ID}1", floor: 7}}', "change(Samples.place(1), floor: 1)",
    "change(Samples.place(2))", "Place.changeset(%Place{}, %{})",
]  # fmt: skip
_NOTES = ['%Note{text: "hi"}', '%{text: "new"}']
_MAKERS = ["Samples.maker()", '%Maker{name: "Bolt"}', '%{id: 1, name: "Acme 2"}', '%{name: "Cog"}']
_PARTS = [
    "Samples.part(1)", "Samples.part(2)", '%Part{label: "pin"}', '%{label: "rod"}',
    '%{id: 2, label: "cap"}', 'Part.changeset(Samples.part(1), %{label: "nut"})',
]  # fmt: skip
# Each relation's kind, its schema, whether it is a list, and what code may give for it.
_RELATIONS = {
    "home": ("embed", "Place", False, _PLACES),
    "depot": ("embed", "Place", False, _PLACES),
    "note": ("embed", "Note", False, _NOTES),
    "stops": ("embed", "Place", True, _PLACES),
    "notes": ("embed", "Note", True, _NOTES),
    "maker": ("assoc", "Maker", False, _MAKERS),
    "parts": ("assoc", "Part", True, _PARTS),
}
_RELATED_PARAMS = {
    "Place": {
        "id": [f"{_ID}1", f"{_ID}2", f"{_ID}3"],
        "city": ["Rome", "Bern", "Oslo", ""],
        "floor": [0, "3", 12],
        "kind": ["home", "work", "moon"],
    },
    "Note": {"text": ["hi", "too long"]},
    "Maker": {"id": [1, "1", 5], "name": ["Acme", "Cog", None]},
    "Part": {"id": [1, "2", 9], "label": ["bolt", "nut", "pin", ""]},
}
_BOUNDS = [
    "less_than", "greater_than", "less_than_or_equal_to", "greater_than_or_equal_to", "equal_to",
    "not_equal_to",
]  # fmt: skip
_CONSTRAINTS = [
    "unique_constraint(:name)",
    'unique_constraint(:name, message: "is in use")',
    "unique_constraint([:code, :count])",
    "unique_constraint([:code, :count], error_key: :count)",
    'unique_constraint(:name, name: "_index", match: :suffix)',
    "unique_constraint(:code, name: ~r/^items_s/)",
    "check_constraint(:count, name: :count_is_small)",
    'check_constraint(:count, name: "count_", match: :prefix, message: "is large")',
    "exclusion_constraint(:day)",
    "foreign_key_constraint(:maker_id)",
    "assoc_constraint(:maker)",
    "no_assoc_constraint(:parts)",
]


def _some(rng, choices, most):
    return rng.sample(list(choices), rng.randint(1, min(most, len(choices))))


def _list(items):
    return f"[{', '.join(items)}]"


def _perhaps(rng, *options, chance=0.2):
    return "".join(f", {option}" for option in options if rng.random() < chance)


class _Pipeline:
    """Its steps keep to a few fields, so that they meet each other's changes."""

    def __init__(self, rng):
        self.rng = rng
        self.fields = list(dict.fromkeys([*_some(rng, _PARAMS, 4), *_some(rng, _VALUES, 3)]))
        self.relations = _some(rng, _RELATIONS, 2) if rng.random() < 0.45 else []

    def _field(self, among=None):
        own = [name for name in self.fields if name in (among or self.fields)]
        return self.rng.choice(own or list(among))

    def _value(self, name):
        return "nil" if self.rng.random() < 0.1 else self.rng.choice(_VALUES[name])

    def _message(self):
        return _perhaps(self.rng, self.rng.choice(['message: "no"', 'message: {"no", [code: 1]}']))

    def cast(self):
        rng = self.rng
        options = _perhaps(
            rng,
            "empty_values: " + rng.choice(["[]", "[nil, []]", '["x", ""]']),
            "force_changes: true",
            "message: fn field, details -> if field != :count, "
            "do: inspect(details[:validation]) end",
            chance=0.1,
        )
        names = self.fields if rng.random() < 0.8 else _some(rng, self.fields, 3)
        return f"cast(args, {_list(f':{name}' for name in names)}{options})"

    def _change(self):
        rng, name = self.rng, self._field(_VALUES)
        value = self._value(name)
        return rng.choice([
            f"change({name}: {value})",
            f"change(%{{{name}: {value}}})",
            f"put_change(:{name}, {value})",
            f"force_change(:{name}, {value})",
            f"delete_change(:{self._field()})",
            f"update_change(:{name}, fn _ -> {value} end)",
            f"then(&merge(&1, change(&1.data, {name}: {value})))",
            f"prepare_changes(&put_change(&1, :{name}, {value}))",
        ])  # fmt: skip

    def _validation(self):
        rng, name, message = self.rng, self._field(_VALUES), self._message()
        among = _list(_some(rng, _VALUES[name], 2))
        lengths = [f"{kind}: {rng.randrange(6)}" for kind in _some(rng, ("is", "min", "max"), 2)]
        unit = _perhaps(rng, f"count: :{rng.choice(['bytes', 'codepoints'])}")
        numbers = ["0", "3", "1.5", 'Decimal.new("2.5")']
        bounds = [f"{kind}: {rng.choice(numbers)}" for kind in _some(rng, _BOUNDS, 2)]
        measured = self._field(("name", "code", "labels", "extra", "blob", "secret"))
        pattern = rng.choice(["~r/^[a-z]+$/", "~r/@/", "~r/^l/i", '"a"'])
        return rng.choice([
            f"validate_required({_list(f':{one}' for one in _some(rng, self.fields, 3))}{message})",
            f"validate_required(:{self._field()})",
            f"validate_{rng.choice(['in', 'ex'])}clusion(:{name}, {among}{message})",
            f"validate_inclusion(:count, 1..3{message})",
            f'validate_subset(:{self._field(("labels", "flags"))}, ["a", "b", :red]{message})',
            f"validate_length(:{measured}, {', '.join(lengths)}{unit}{message})",
            f"validate_number(:{self._field(('count', 'weight', 'price'))}, "
            f"{', '.join(bounds)}{message})",
            f"validate_format(:{self._field(('name', 'code', 'secret'))}, {pattern}{message})",
            f"validate_confirmation(:secret{_perhaps(rng, 'required: true')}{message})",
            f"validate_acceptance(:active{message})",
            f'validate_change(:{name}, fn field, value -> '
            f'if value in {among}, do: [], else: [{{field, "odd"}}] end)',
            f'add_error(:{name}, "is %{{count}}", count: 2)',
        ])  # fmt: skip

    def _relation(self, name):
        rng = self.rng
        kind, schema, is_many, values = _RELATIONS[name]
        if rng.random() < 0.4:
            value = (
                _list(rng.choices(values, k=rng.randrange(4))) if is_many else rng.choice(values)
            )
            return f"put_{kind}(:{name}, {'nil' if rng.random() < 0.1 else value})"
        functions = ["changeset/2"] * 2 + ["careful/2", "numbered/3"][: 1 + is_many] * (
            schema == "Place"
        )
        options = _perhaps(
            rng, "required: true", 'invalid_message: "bad"', "force_update_on_change: false"
        )
        return f"cast_{kind}(:{name}, with: &{schema}.{rng.choice(functions)}{options})"

    def _reading(self):
        rng, name = self.rng, self.rng.choice([*self.fields, *self.relations * 2])
        functions = ["get_field", "get_change", "fetch_field", "fetch_change", "changed?"]
        functions += [f"get_{_RELATIONS[name][0]}"] if name in _RELATIONS else ["field_missing?"]
        return f"{rng.choice(functions)}(changeset, :{name})"

    def _write(self, is_stored):
        rng = self.rng
        steps = _some(rng, _CONSTRAINTS, 8)
        if is_stored and rng.random() < 0.4:
            steps.append("optimistic_lock(:version)")
        verb = rng.choice(["update"] * 5 + ["delete"]) if is_stored else "insert"
        options = "stale_error_field: :version" if rng.random() < 0.5 else ""
        return "\n|> ".join(["changeset", *steps, f"Repo.{verb}({options})"])

    def code(self):
        rng = self.rng
        start = rng.choice(
            ["%Item{}", "%Item{}", "Samples.bare()", "Samples.full()", "Samples.full()"]
        )
        is_written = rng.random() < 0.35
        kinds = [self._change] * 3 + [self.cast] + [self._validation] * (1 if is_written else 6)
        steps = [rng.choice(kinds)() for _ in range(rng.randrange(4 if is_written else 7))]
        for name in self.relations:
            steps.insert(rng.randint(0, len(steps)), self._relation(name))
        ending = rng.choice([
            "{changeset, changeset.required, changeset.validations, changeset.repo_opts}",
            f"{{changeset.errors, {', '.join(self._reading() for _ in range(4))}}}",
            "{changeset.changes, traverse_errors(changeset, &Samples.worded/1)}",
            "apply_action(changeset, :insert)",
            "{changeset.valid?, apply_changes(changeset)}",
        ])  # fmt: skip
        if is_written:
            ending = self._write(start != "%Item{}")
        return "\n|> ".join([f"changeset = {start}", self.cast(), *steps]) + f"\n{ending}"

    def _related_params(self, schema):
        rng = self.rng
        fields = _RELATED_PARAMS[schema].items()
        return {name: rng.choice(values) for name, values in fields if rng.random() < 0.65}

    def params(self):
        rng, params = self.rng, {}
        for name in self.fields:
            if name in _PARAMS and rng.random() < 0.8:
                params[name] = rng.choice(_ODD if rng.random() < 0.12 else _PARAMS[name])
        if rng.random() < 0.3:
            params["secret_confirmation"] = "hush"
        for name in self.relations:
            _, schema, is_many, _ = _RELATIONS[name]
            listed = [self._related_params(schema) for _ in range(rng.randrange(4))]
            by_position = {str(9 + at): one for at, one in enumerate(listed)}
            usual = (
                rng.choice([listed, listed, by_position])
                if is_many
                else self._related_params(schema)
            )
            if rng.random() < 0.85:
                params[name] = rng.choice(_ODD) if rng.random() < 0.15 else usual
        return params


def changesets(seed, count):
    """`count` different cases. Each pipeline is run with a few sets of parameters."""
    rng, cases = random.Random(seed), {}
    while len(cases) < count:
        pipeline = _Pipeline(rng)
        code = pipeline.code()
        for _ in range(_PARAMS_EACH):
            case = Case(code, pipeline.params())
            cases[case.key] = case
    return list(cases.values())[:count]
