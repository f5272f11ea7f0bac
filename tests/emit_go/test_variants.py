"""Every library function that a handler may call for its error has that form, and it builds."""

import shutil

import pytest

from oban2ojs import ir
from oban2ojs.emit.go import fallible
from oban2ojs.ir import types as ty
from oban2ojs.ir.rewrite import with_type
from oban2ojs.stdlib import library
from tests.emit_go.building import FLAGS
from tests.support.paths import ROOT
from tests.support.projects import need, run, write_app

RESULT = ty.Union(frozenset({ty.tagged("ok", ty.ANY), ty.tagged("error", ty.ANY)}))


def variants(package):
    for function in library.functions():
        module, _, name = function.name.rpartition(".")
        for type in (ty.ANY, RESULT) if function.go_package == package and name else ():
            call = ir.LibraryCall(ir.Ref(module, name, function.arities[0]), ())
            if found := fallible.variant(with_type(call, type)):
                yield found.name


@pytest.mark.toolchain
@pytest.mark.parametrize("package", ["ex", "runtime"])
def test_every_variant_builds(tmp_path, package):
    need("go")
    project = shutil.copytree(ROOT / "templates/go", tmp_path / "go")
    sources = {path.name: path.read_text() for path in project.glob(f"internal/{package}/*.go")}
    wanted = set(variants(package))
    (file,) = fallible.render(package, wanted, sources, "app")
    assert {name for name in wanted if f"func {name}(" not in file.text} == set()
    run(
        "go", "vet", *FLAGS, f"./internal/{package}", cwd=write_app(project, {file.path: file.text})
    )
