"""Reads and runs the small part of SCL that deploy/plc uses.

It checks the sources' layout and logic. It is not Siemens's compiler, and checks no types.
"""

import copy
import re
from pathlib import Path

FOLDER = Path(__file__).parents[2] / "deploy" / "plc"
SIZES = {"USInt": 1, "Word": 2, "UInt": 2, "Int": 2, "UDInt": 4, "DInt": 4, "String[38]": 40}

_REWRITES = (
    (r"16#", "0x"),
    (r"UDINT#", ""),
    (r"T#(\d+)ms", r"\1"),
    (r"T#(\d+)s", r"\g<1>000"),
    (r"T#(\d+)d", r"\1 * 86_400_000"),
    (r'"LineSvcData"', "db"),
    (r"#", "fb."),
    (r"OUT => ", ""),
    (r"(?<![:<>])=", "=="),
    (r":=", "="),
    (r"<>", "!="),
    (r"\bMOD\b", "%"),
    (r"\b(AND|OR|NOT|LEN|ABS)\b", lambda word: word[0].lower()),
    (r"\b(TRUE|FALSE)\b", lambda word: word[0].title()),
    (r"\b[A-Z]+_TO_[A-Z]+\b", "int"),
    (r"^IF (.*) THEN$", r"if \1:"),
    (r"^ELSIF (.*) THEN$", r"elif \1:"),
    (r"^ELSE$", "else:"),
    (r"^FOR (\S+) = (.*) TO (.*) DO$", r"for \1 in range(\2, \3 + 1):"),
)


def _lines(path):
    return _statements(path.read_text(encoding="ascii"))


def from_manual(page):
    """The one listing of SCL on a page, compiled."""
    text = (FOLDER.parents[1] / "docs" / page).read_text(encoding="utf-8")
    (listing,) = re.findall("```pascal\n(.*?)```", text, re.DOTALL)
    return compile("\n".join(_translate(_statements(listing))), page, "exec")


def _statements(text):
    return list(filter(None, (line.partition("//")[0].strip() for line in text.splitlines())))


def _members(lines, types):
    """Declarations up to the next END_, as {name: (type, start value)}."""
    members = {}
    for line in lines:
        if line.startswith("END_"):
            return members
        pattern = r"(\w+) : (?:Array\[0\.\.(\d+)\] of )?(Struct$|\S+(?=;| :=))(?: := ([^;]+))?;?"
        name, last, kind, start = re.fullmatch(pattern, line).groups()
        kind = _members(lines, types) if kind == "Struct" else types.get(kind, kind)
        start = int(start.replace("16#", "0x"), 0) if start else 0
        members[name] = ([kind] * (int(last) + 1) if last else kind, start)
    raise ValueError("a declaration has no end")


def data_types():
    """Each type and data block of the data source, by its quoted name."""
    types, lines = {}, iter(_lines(FOLDER / "LineSvcData.db"))
    for line in lines:
        if line.startswith(("TYPE", "DATA_BLOCK")):
            name = line.split()[1]
        elif line == "STRUCT":
            types[name] = _members(lines, types)
    return types


def layout():
    """{path: (type, byte, bit)} and the size, by the rules of a block that is not optimized."""
    fields, bits = {}, 0

    def place(path, kind):
        nonlocal bits
        alignment = 1 if kind == "Bool" else 8 if kind == "USInt" else 16
        bits += -bits % alignment
        if isinstance(kind, str):
            fields[path] = (kind, *divmod(bits, 8))
            bits += 1 if kind == "Bool" else 8 * SIZES[kind]
            return
        if isinstance(kind, list):
            for index, item in enumerate(kind):
                place(f"{path}[{index}]", item)
        else:
            for name, (member, _) in kind.items():
                place(f"{path}.{name}", member)
        bits += -bits % 16

    place("db", data_types()['"LineSvcData"'])
    return fields, bits // 8


class Variables:
    """Refuses undeclared names, wraps integers as their type does, and copies structures."""

    def __init__(self, members, clock):
        vars(self)["kinds"] = {name: kind for name, (kind, _) in members.items()}
        vars(self).update({name: _new(*member, clock) for name, member in members.items()})

    def __setattr__(self, name, value):
        kind = self.kinds[name]
        if isinstance(kind, dict):
            value = copy.copy(value)
        elif kind == "Bool":
            assert isinstance(value, bool), name
        elif kind.startswith("U") or kind == "Word":
            value %= 256 ** SIZES[kind]
        vars(self)[name] = value


class _Timer:
    def __init__(self, clock):
        self._clock, self._start_ms = clock, None

    def __call__(self, IN, PT):  # noqa: N803
        if not IN or self._start_ms is None:
            self._start_ms = self._clock() if IN else None
        self.ET = min(self._clock() - self._start_ms, PT) if IN else 0
        self.Q = self.ET >= PT


def _new(kind, start, clock):
    if kind == "DTL":
        kind = dict.fromkeys(("DAY", "HOUR", "MINUTE"), ("USInt", 0))
    if isinstance(kind, list):
        return [_new(item, 0, clock) for item in kind]
    if isinstance(kind, dict):
        return Variables(kind, clock)
    if kind == "TON_TIME":
        return _Timer(clock)
    return "" if kind.startswith("String") else bool(start) if kind == "Bool" else start


class Cpu:
    """The function block as `fb`, and its data block as `db`."""

    def __init__(self):
        self.now_ms = 0
        types = data_types()
        self.db = Variables(types['"LineSvcData"'], None)
        self._fields, self._size = layout()
        self._getters = {path: compile(path, path, "eval") for path in self._fields}
        self._members, self._retained = {}, {}
        lines = iter(_lines(FOLDER / "LineSvc.scl"))
        while (line := next(lines)) != "BEGIN":
            if line.startswith("VAR"):
                self._members |= (members := _members(lines, types))
                self._retained |= members if line == "VAR RETAIN" else {}
        self._code = compile("\n".join(_translate(lines)), "LineSvc.scl", "exec")
        self.fb = Variables(self._members, lambda: self.now_ms)

    def restart(self):
        kept = {name: getattr(self.fb, name) for name in self._retained}
        self.fb = Variables(self._members, lambda: self.now_ms)
        vars(self.fb).update(kept)

    def scan(self, **inputs):
        for name, value in inputs.items():
            setattr(self.fb, name, value)
        library = {"RD_SYS_T": lambda out: 0, "MAX": lambda **values: max(values.values())}
        exec(self._code, {"fb": self.fb, "db": self.db, **library})

    def read(self):
        block, names = bytearray(self._size), {"db": self.db}
        for path, (kind, byte, bit) in self._fields.items():
            value = eval(self._getters[path], names)
            if kind == "Bool":
                block[byte] |= value << bit
            elif isinstance(value, str):
                block[byte : byte + 2 + len(value)] = bytes([38, len(value)]) + value.encode()
            else:
                block[byte : byte + SIZES[kind]] = value.to_bytes(SIZES[kind])
        return block

    def write(self, start, data):
        for path, (kind, byte, bit) in self._fields.items():
            if start <= byte < start + len(data):
                raw = int.from_bytes(data[byte - start :][: SIZES.get(kind, 1)])
                value = bool(raw >> bit & 1) if kind == "Bool" else raw
                exec(f"{path} = {value}", {"db": self.db})


def _translate(lines):
    depth = 0
    for line in lines:
        if line in ("END_IF;", "END_FOR;"):
            depth -= 1
        elif not re.match("REGION |END_REGION$|END_FUNCTION_BLOCK$", line):
            assert line.endswith((";", "THEN", "DO", "ELSE")), line
            depth -= line.startswith("ELS")
            for pattern, replacement in _REWRITES:
                line = re.sub(pattern, replacement, line)
            yield " " * depth + line
            depth += line.endswith(":")
    assert depth == 0
