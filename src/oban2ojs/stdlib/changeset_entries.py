"""Library entries for Ecto's changesets. library.py explains the format."""

_CONSTRAINT = "_, _, options:name|match|message -> any"
_MESSAGE = "options:message -> any"
_RELATION = (
    "_, _, options:with|required|required_message|invalid_message|force_update_on_change|default_of"
    " -> any"
)
_BOUNDS = (
    "less_than|greater_than|less_than_or_equal_to|greater_than_or_equal_to|equal_to|not_equal_to"
)

CHANGESET: dict[tuple[str, str, str], dict[str, str]] = {
    ("Ecto.Changeset", "db.changesets", "Changeset"): {
        "add_error/3,4": "any",
        "apply_action/2": "any",
        "apply_action!/2": "any",
        "apply_changes/1": "any",
        "change/1,2": "any",
        "changed?/2,3": "_, _, options:from|to -> bool",
        "delete_change/2": "any",
        "fetch_change/2": "any",
        "fetch_change!/2": "any",
        "fetch_field/2": "any",
        "fetch_field!/2": "any",
        "force_change/3": "any",
        "get_change/2,3": "any",
        "get_field/2,3": "any",
        "merge/2": "any",
        "optimistic_lock/2,3": "any",
        "prepare_changes/2": "any",
        "put_change/3": "any",
        "traverse_errors/2": "eager",
        "update_change/3": "eager",
    },
    ("Ecto.Changeset", "db.casting", "Changeset"): {
        "cast/3,4": "_, _, _, options:empty_values|force_changes|message -> any",
        "cast_assoc/3": _RELATION,
        "cast_embed/3": _RELATION,
    },
    ("Ecto.Changeset", "db.relations", "Changeset"): {
        "get_assoc/2,3": "_, _, atom:changeset|struct -> any",
        "get_embed/2,3": "_, _, atom:changeset|struct -> any",
        "put_assoc/3,4": "any",
        "put_embed/3,4": "any",
    },
    ("Ecto.Changeset", "db.validations", "Changeset"): {
        "field_missing?/2": "bool",
        "validate_acceptance/2,3": f"_, _, {_MESSAGE}",
        "validate_change/3,4": "eager",
        "validate_confirmation/2,3": "_, _, options:message|required -> any",
        "validate_exclusion/3,4": f"_, _, _, {_MESSAGE}",
        "validate_format/3,4": f"_, _, _, {_MESSAGE}",
        "validate_inclusion/3,4": f"_, _, _, {_MESSAGE}",
        "validate_length/3": "_, _, options:is|min|max|count|message -> any",
        "validate_number/3": f"_, _, options:{_BOUNDS}|message -> any",
        "validate_required/2,3": f"_, _, {_MESSAGE}",
        "validate_subset/3,4": f"_, _, _, {_MESSAGE}",
    },
    ("Ecto.Changeset", "db.constraints", "Changeset"): {
        "assoc_constraint/2,3": _CONSTRAINT,
        "check_constraint/2,3": _CONSTRAINT,
        "exclusion_constraint/2,3": _CONSTRAINT,
        "foreign_key_constraint/2,3": _CONSTRAINT,
        "no_assoc_constraint/2,3": _CONSTRAINT,
        "unique_constraint/2,3": "_, _, options:name|match|message|error_key -> any",
    },
}
