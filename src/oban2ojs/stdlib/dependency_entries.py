"""Library entries for the commonest dependencies. library.py explains the format."""

DEPENDENCY = {
    ("Ecto.UUID", "ex.uuids", "UUID"): {
        "autogenerate/0": "string random py=generate go=UUIDGenerate",
        "bingenerate/0": "binary random",
        "cast!/1": "string",
        "cast/1": "",
        "dump!/1": "binary",
        "dump/1": "",
        "generate/0": "string random",
        "load!/1": "string",
        "load/1": "",
    },
    # The last arity of each of these takes the precision, for Decimal 3: see `WITH_PRECISION`.
    ("Decimal", "ex.decimals", "Decimal"): {
        "abs/1,2": "",
        "add/2,3": "",
        "cast/1,2": "",
        "compare/2,3": "",
        "div/2,3": "",
        "div_int/2,3": "",
        "eq?/2,3": "bool",
        "equal?/2,3": "bool py=eq go=DecimalEq",
        "gt?/2,3": "bool",
        "gte?/2,3": "bool",
        "lt?/2,3": "bool",
        "lte?/2,3": "bool",
        "max/2,3": "",
        "min/2,3": "",
        "mult/2,3": "",
        "negate/1,2": "",
        "new/1,2": "",
        "normalize/1,2": "",
        "parse/1,2": "",
        "rem/2,3": "",
        "round/1,2,3,4": "",
        "sub/2,3": "",
        # These do not depend on it.
        "from_float/1": "",
        "negative?/1": "bool",
        "positive?/1": "bool",
        "to_float/1": "float",
        "to_integer/1": "",
        "to_string/1,2": "_, atom:scientific|normal|raw -> string",
    },
}
WITH_PRECISION = frozenset({
    "abs", "add", "cast", "compare", "div", "div_int", "eq?", "equal?", "gt?", "gte?", "lt?",
    "lte?", "max", "min", "mult", "negate", "new", "normalize", "parse", "rem", "round", "sub",
})  # fmt: skip
