"""Library entries for the commonest dependencies. library.py explains the format."""

_UNITS = ("year", "month", "week", "day", "hour", "minute", "second", "millisecond", "microsecond")
_UNIT = "atom:" + "|".join(f"{unit}|{unit}s" for unit in _UNITS)
_SHIFTS = "options:" + "|".join(f"{unit}s" for unit in _UNITS)
_EMAIL_FIELDS = (
    "options:assigns|bcc|cc|from|headers|html_body|provider_options|reply_to|subject|text_body|to"
)

# lower/dependency_calls.py says for which releases and arguments these are used.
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
    ("Timex", "ex.timex", "Timex"): {
        "after?/2": "bool",
        "before?/2": "bool",
        "beginning_of_day/1": "",
        "beginning_of_month/1": "",
        "beginning_of_week/1": "",
        "beginning_of_year/1": "",
        "between?/3,4": "_, _, _, options:inclusive -> bool",
        "compare/2,3": f"_, _, {_UNIT} ->",
        "days_in_month/1": "",
        "diff/2,3": f"_, _, {_UNIT} ->",
        "end_of_day/1": "",
        "end_of_month/1": "",
        "end_of_week/1": "",
        "end_of_year/1": "",
        "equal?/2,3": f"_, _, {_UNIT} -> bool",
        "shift/2": f"_, {_SHIFTS} ->",
        "strftime!/2": "string",  # these two stand for `format!` and `format`
        "strftime/2": "",
        "to_date/1": "",
        "to_datetime/1": "",
        "to_naive_datetime/1": "",
        "to_unix/1": "",
        "weekday/1": "",
    },
    ("Swoosh.Email", "ex.swoosh", "Email"): {
        "assign/3": "",
        "bcc/2": "",
        "cc/2": "",
        "from/2": "py=from_",
        "header/3": "",
        "html_body/2": "",
        "new/0,1": f"{_EMAIL_FIELDS} ->",
        "put_bcc/2": "",
        "put_cc/2": "",
        "put_private/3": "",
        "put_provider_option/3": "",
        "put_to/2": "",
        "reply_to/2": "",
        "subject/2": "",
        "text_body/2": "",
        "to/2": "",
    },
}
DECIMAL_3_DIGITS = 34
WITH_PRECISION = frozenset({
    "abs", "add", "cast", "compare", "div", "div_int", "eq?", "equal?", "gt?", "gte?", "lt?",
    "lte?", "max", "min", "mult", "negate", "new", "normalize", "parse", "rem", "round", "sub",
})  # fmt: skip
