"""Which modules come with Elixir and Erlang, and which of those only make sense on the BEAM."""

from oban2ojs import ir

_BEAM_MODULES = frozenset({
    "Agent", "DynamicSupervisor", "GenServer", "Node", "PartitionSupervisor", "Port", "Process",
    "Registry", "Supervisor", "Task", "Task.Supervisor", ":atomics", ":counters", ":dets", ":erpc",
    ":ets", ":gen_server", ":global", ":mnesia", ":persistent_term", ":pg", ":rpc",
})  # fmt: skip
BEAM_KERNEL = frozenset(
    {"make_ref", "node", "self", "send", "spawn", "spawn_link", "spawn_monitor"}
)
_STANDARD_MODULES = _BEAM_MODULES | {
    "Access", "Application", "Atom", "Base", "Bitwise", "Calendar", "Code", "Collectable", "Date",
    "DateTime", "Duration", "EEx", "Enum", "Enumerable", "Exception", "File", "Float", "Function",
    "IO", "Integer", "JSON", "Kernel", "Keyword", "List", "Logger", "Macro", "Map", "MapSet", "Mix",
    "Module", "NaiveDateTime", "OptionParser", "Path", "Range", "Record", "Regex", "Stream",
    "String", "StringIO", "System", "Time", "Tuple", "URI", "Version", ":array", ":base64",
    ":binary", ":calendar", ":code", ":crypto", ":erl_tar", ":erlang", ":file", ":filelib",
    ":httpc", ":inet", ":inet_res", ":io", ":io_lib", ":lists", ":maps", ":math", ":os",
    ":proplists", ":public_key", ":queue", ":rand", ":re", ":sets", ":ssl", ":string", ":timer",
    ":unicode", ":zip", ":zlib",
}  # fmt: skip


def needs_beam(ref: ir.Ref) -> bool:
    return ref.module in _BEAM_MODULES or (
        ref.module in ("Kernel", ":erlang") and ref.name in BEAM_KERNEL
    )


def is_standard(module: str) -> bool:
    return module.partition(".")[0] in _STANDARD_MODULES
