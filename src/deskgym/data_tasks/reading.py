"""From a file to plain values."""

import json
import re
from pathlib import Path
from typing import Any

import yaml

from deskgym.core.errors import UsageError
from deskgym.osworld.loader import MAX_DEPTH, read_json

MAX_YAML_BYTES = 1 << 20
MAX_YAML_VALUES = 100_000
SUFFIXES = (".json", ".yaml", ".yml")
# YAML would turn `no` into False, `1.10` into 1.1 and `010` into 8. Below these keys, a value is the text as typed.
_AS_TYPED = (
    "id", "instruction", "domain", "tags", "files", "eval", "solution", "near_misses", "alternatives", "image", "clock",
)  # fmt: skip


def _survey(root: yaml.Node | None) -> None:
    """Before any value is built: a few aliases can stand for billions of them."""
    level, count = [root], 0
    for _ in range(MAX_DEPTH):
        below: list[yaml.Node | None] = []
        for node in level:
            if isinstance(node, yaml.MappingNode):
                seen = set()
                for key, value in node.value:
                    if (name := str(key.value) if isinstance(key, yaml.ScalarNode) else id(key)) in seen:
                        raise ValueError(f"line {key.start_mark.line + 1} repeats the key {name!r:.60}")
                    seen.add(name)
                    below += key, value
            elif isinstance(node, yaml.SequenceNode):
                below += node.value
            if count + len(below) > MAX_YAML_VALUES:
                raise ValueError(f"it holds more than {MAX_YAML_VALUES} values")
        level, count = below, count + len(below)
    if level:
        raise ValueError(f"it is nested more than {MAX_DEPTH} levels deep")


class _TextLoader(yaml.SafeLoader):
    """Only an empty value, `null` and merge keys are anything but text."""

    yaml_implicit_resolvers = {  # noqa: RUF012 - as PyYAML declares it
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


def _read_yaml(path: Path) -> Any:
    try:
        if path.stat().st_size > MAX_YAML_BYTES:
            raise UsageError(f"{path} is larger than {MAX_YAML_BYTES >> 20} MiB.")
        data = path.read_bytes()
        _survey(yaml.compose(data, yaml.SafeLoader))
        value, texts = yaml.safe_load(data), yaml.load(data, _TextLoader)
        if isinstance(value, dict):
            value |= {key: texts[key] for key in _AS_TYPED if key in value}
        return json.loads(json.dumps(value, default=str))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise UsageError(f"{path} is not valid YAML: {line}{error.problem}.") from None
    except (yaml.YAMLError, ValueError, TypeError, RecursionError) as error:
        raise UsageError(f"{path} is not valid YAML: {error}.") from None


def read(path: Path) -> Any:
    value = read_json(path) if path.suffix.lower() == ".json" else _read_yaml(path)
    if lone := re.search("[\ud800-\udfff]", json.dumps(value, ensure_ascii=False)):
        raise UsageError(f"{path} holds the escape {lone[0]!a}, which is half of a character.")
    return value
