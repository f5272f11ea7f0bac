import sys

from tests.support.paths import ROOT

# The library is a template, so it is not installed; here it is the top-level package `ex`.
sys.path.append(str(ROOT / "templates/python"))
