"""Ends Chromium's window titles with "Google Chrome", by which tasks find them."""

import struct
import sys
from itertools import accumulate, pairwise
from pathlib import Path

# A version 5 pack: a header, each string's id and offset with one more pair for the end, aliases, the strings.
HEADER, ENTRY = struct.Struct("<IIHH"), struct.Struct("<HI")
PACK = Path("/usr/lib/chromium/locales/en-US.pak")

data = PACK.read_bytes()
version, _, count, _ = HEADER.unpack_from(data)
table_end = HEADER.size + ENTRY.size * (count + 1)
ids, offsets = zip(*ENTRY.iter_unpack(data[HEADER.size : table_end]), strict=True)
old = [data[start:end] for start, end in pairwise(offsets)]
new = [b"$1 - Google Chrome" if string == b"$1 - Chromium" else string for string in old]
if version != 5 or new == old:
    sys.exit(f"{PACK} does not hold the window title in the known form.")
table = b"".join(map(ENTRY.pack, ids, accumulate(map(len, new), initial=offsets[0])))
PACK.write_bytes(data[: HEADER.size] + table + data[table_end : offsets[0]] + b"".join(new))
