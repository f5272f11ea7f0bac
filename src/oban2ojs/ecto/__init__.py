"""What Ecto makes of the application: its schemas, and the rows that its queries give."""


def __getattr__(name: str) -> object:  # TEMPORARY: until these three exist
    import importlib.util
    from types import SimpleNamespace

    from oban2ojs.ecto.host import Inexact

    if name not in ("forms", "reads", "changesets") or importlib.util.find_spec(
        f"{__name__}.{name}"
    ):
        raise AttributeError(name)

    def refuse(*_: object) -> None:
        raise Inexact(f"ecto.{name}, which is not written yet")

    return SimpleNamespace(NAMES=frozenset(), build=refuse, call=refuse, assoc=refuse)
