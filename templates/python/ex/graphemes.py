"""Grapheme clusters, by the rules of Unicode 14.

Each character is given a letter for its class, and one regex over those letters finds clusters:
r CR, n LF, c control, e extending mark, z joiner, p prefix, i flag letter, x pictograph,
L V T Hangul jamo, W Y Hangul syllables without and with a final consonant, o other.
"""

import re
import unicodedata
from functools import cache

_CLUSTER = re.compile("rn|[rnc]|p*(?:L*(?:V+|WV*|Y)T*|L+|T+|ii|x(?:e*zx)*|[^rnc])[ez]*")
# Code points whose class does not follow from their category.
_EXCEPTIONS = {
    "r": "D",
    "n": "A",
    "z": "200D",
    "i": "1F1E6-1F1FF",
    "L": "1100-115F A960-A97C",
    "V": "1160-11A7 D7B0-D7C6",
    "T": "11A8-11FF D7CB-D7FB",
    "c": "2065 FFF0-FFF8 E0000-E001F E0080-E00FF E01F0-E0FFF",
    "e": "E33 EB3 200C FF9E-FF9F 1F3FB-1F3FF E0020-E007F",
    "p": "600-605 6DD 70F 890-891 8E2 D4E 110BD 110CD 111C2-111C3 1193F 11941 11A3A "
    "11A84-11A89 11D46",
    "o": "102B-102C 1038 1062-1064 1067-106D 1083 1087-108C 108F 109A-109C 1A61 1A63-1A64 AA7B "
    "AA7D 11720-11721",
    "x": "A9 AE 203C 2049 2122 2139 2194-2199 21A9-21AA 231A-231B 2328 2388 23CF 23E9-23F3 "
    "23F8-23FA 24C2 25AA-25AB 25B6 25C0 25FB-25FE 2600-2605 2607-2612 2614-2685 2690-2705 "
    "2708-2712 2714 2716 271D 2721 2728 2733-2734 2744 2747 274C 274E 2753-2755 2757 "
    "2763-2767 2795-2797 27A1 27B0 27BF 2934-2935 2B05-2B07 2B1B-2B1C 2B50 2B55 3030 303D "
    "3297 3299 1F000-1F0FF 1F10D-1F10F 1F12F 1F16C-1F171 1F17E-1F17F 1F18E 1F191-1F19A "
    "1F1AD-1F1E5 1F201-1F20F 1F21A 1F22F 1F232-1F23A 1F23C-1F23F 1F249-1F3FA 1F400-1F53D "
    "1F546-1F64F 1F680-1F6FF 1F774-1F77F 1F7D5-1F7FF 1F80C-1F80F 1F848-1F84F 1F85A-1F85F "
    "1F888-1F88F 1F8AE-1F8FF 1F90C-1F93A 1F93C-1F945 1F947-1FAFF 1FC00-1FFFD",
}


@cache
def _class_of(character: str) -> str:
    code = ord(character)
    for letter, ranges in _EXCEPTIONS.items():
        for bounds in (span.split("-") for span in ranges.split()):
            if int(bounds[0], 16) <= code <= int(bounds[-1], 16):
                return letter
    if 0xAC00 <= code <= 0xD7A3:
        return "Y" if (code - 0xAC00) % 28 else "W"
    category = unicodedata.category(character)
    if category in ("Cc", "Cf", "Zl", "Zp"):
        return "c"
    return "e" if category.startswith("M") else "o"


def split_graphemes(text: str) -> list[str]:
    if text.isascii() and "\r" not in text:
        return list(text)
    classes = "".join(map(_class_of, text))
    return [text[found.start() : found.end()] for found in _CLUSTER.finditer(classes)]
