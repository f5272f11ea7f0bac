"""Which files hold a word, told from their bytes."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

from oban2ojs.model.source import SourceFile

# Searching every file costs about this many times less than listing all their words.
_SEARCHES_BEFORE_LISTING = 40
_BLANK_PUNCTUATION = bytes(
    code if code > 127 or chr(code).isalnum() or chr(code) == "_" else 32 for code in range(256)
)


def word_pattern(word: str) -> re.Pattern[bytes]:
    escaped = re.escape(word.encode("utf-8", "surrogateescape"))
    # The word comes first, since a pattern that begins with plain text is searched much faster.
    return re.compile(rb"%b(?<!\w%b)(?!\w)" % (escaped, escaped))


def words_of(data: bytes) -> set[bytes]:
    return set(data.translate(_BLANK_PUNCTUATION).split())


class Words:
    def __init__(self, files: Mapping[str, SourceFile]) -> None:
        self._files = files
        self._found: dict[str, frozenset[str]] = {}

    def files_with(self, word: str) -> frozenset[str]:
        """`word` is letters, digits and underscores."""
        if word not in self._found:
            raw = word.encode("utf-8", "surrogateescape")
            if len(self._found) < _SEARCHES_BEFORE_LISTING:
                whole = word_pattern(word).search
                files = self._files.values()
                paths = [file.path for file in files if raw in file.data and whole(file.data)]
            else:
                paths = self._listing.get(raw, [])
            self._found[word] = frozenset(paths)
        return self._found[word]

    @cached_property
    def _listing(self) -> dict[bytes, list[str]]:
        listing = defaultdict(list)
        for file in self._files.values():
            for word in words_of(file.data):
                listing[word].append(file.path)
        return listing
