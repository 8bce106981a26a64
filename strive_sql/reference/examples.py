"""One example for each operator, from examples.yaml."""

from dataclasses import dataclass
from importlib import resources
from textwrap import indent

import yaml

_LINE_WIDTH = 100


@dataclass(frozen=True)
class Example:
    finds: str
    rule: str

    @property
    def statement(self) -> str:
        line = f"SELECT * FROM strive_mine({self.rule});"
        if "\n" not in line and len(line) <= _LINE_WIDTH:
            return line
        return f"SELECT * FROM strive_mine(\n{indent(self.rule, '    ')});"


def examples() -> dict[str, Example]:
    data = resources.files("strive_sql.reference").joinpath("examples.yaml").read_bytes()
    return {name: Example(**entry) for name, entry in yaml.safe_load(data).items()}
