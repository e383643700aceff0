"""Reads the matrix's files, and writes the generated ones in a form that is easy to review."""

import json
import textwrap
import tomllib
from typing import Any

from corpus_cache import ROOT

Row = dict[str, Any]
Rows = dict[str, Row]
WIDTH = 100


def read_table(file_name: str, table: str) -> Rows:
    rows: Rows = tomllib.loads((ROOT / "matrices" / file_name).read_text()).get(table, {})
    return rows


def format_field(name: str, value: object) -> str:
    line = f"{name} = {json.dumps(value)}"
    if not isinstance(value, list) or len(line) <= WIDTH:
        return line
    items = [json.dumps(item) + "," for item in value]
    if any(" " in item for item in items) and max(map(len, items)) > 20:
        return f"{name} = [\n" + "".join(f"  {item}\n" for item in items) + "]"
    unbreakable = " ".join(item.replace(" ", "\0") for item in items)
    lines = textwrap.wrap(unbreakable, WIDTH - 2, break_on_hyphens=False, break_long_words=False)
    return f"{name} = [\n" + "".join(f"  {one}\n" for one in lines).replace("\0", " ") + "]"


def write_tables(file_name: str, about: str, tables: dict[str, Rows]) -> None:
    """Leaves out the fields that are empty."""
    head = textwrap.fill(f"scripts/update-matrix writes this file. {about}", WIDTH - 2)
    parts = [textwrap.indent(head, "# ") + "\nformat = 1"]
    for table, rows in tables.items():
        for key, row in rows.items():
            fields = [format_field(name, value) for name, value in row.items() if value]
            parts.append("\n".join([f"[{table}.{json.dumps(key)}]", *fields]))
    (ROOT / "matrices" / file_name).write_text("\n\n".join(parts) + "\n")
