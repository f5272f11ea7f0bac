"""The body IR: worker code in the statement form that both printers share.

Pipes, aliases, imports, captures, sigils, default arguments, `cond`, `with` and `for` are gone.
Control flow is in statements only, and an expression evaluates its parts from left to right.
Nodes compare by identity, since `1`, `1.0` and `True` are equal in Python and not in Elixir.
"""

from oban2ojs.ir.beyond import *  # noqa: F403
from oban2ojs.ir.expressions import *  # noqa: F403
from oban2ojs.ir.homes import *  # noqa: F403
from oban2ojs.ir.models import *  # noqa: F403
from oban2ojs.ir.patterns import *  # noqa: F403
from oban2ojs.ir.program import *  # noqa: F403
from oban2ojs.ir.statements import *  # noqa: F403
from oban2ojs.ir.tables import *  # noqa: F403
