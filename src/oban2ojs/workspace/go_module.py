"""Adds the modules that generated code needs to a go.mod or go.sum that the user has edited."""

NAMES = ("go.mod", "go.sum")


def with_requirements(name: str, edited: bytes, generated: bytes) -> bytes:
    """Keeps every byte, and the user's own version of any module."""
    lines = [line.partition(b"// ")[0].split() for line in edited.splitlines()]
    if name == "go.sum":
        # A line with only the digest of a module's go.mod does not let its code build.
        built = {line[0] for line in lines if line[1:] and not line[1].endswith(b"/go.mod")}
        added = [
            line
            for line in generated.splitlines()
            if line.split()[0] not in built and line.split() not in lines
        ]
    else:
        named = {word.strip(b'"') for line in lines for word in line}
        required = (line for line in generated.splitlines() if line.startswith(b"require "))
        added = [line for line in required if line.split()[1] not in named]
    newline = b"\r\n" if b"\r\n" in edited else b"\n"
    gap = newline if added and not edited.endswith(b"\n") else b""
    return edited + gap + b"".join(line + newline for line in added)
