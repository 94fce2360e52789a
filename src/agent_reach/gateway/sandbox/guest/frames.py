"""The variables that the code starts with."""

import io
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd  # type: ignore[import-untyped]

_DTYPES = {"integer": "int64", "number": "float64", "boolean": "bool", "string": "str", "any": "object"}


def preloaded(inputs: dict[str, str]) -> dict[str, Any]:
    """Printing is set for people: whole tables, and no exponent in a sum of money."""
    for option in ("max_rows", "max_columns", "max_colwidth"):
        pd.set_option(f"display.{option}", None)
    pd.set_option("display.width", 200)
    pd.set_option("display.unicode.east_asian_width", True)
    pd.set_option("display.float_format", _number)
    np.set_printoptions(legacy="1.25", suppress=True)
    names = {"pd": pd, "np": np}
    for name, kind in inputs.items():
        content = json.loads(Path(f"/data/{name}.json").read_bytes())
        names[name] = _frame(content) if kind == "table" else content
    return names


def exercise() -> None:
    """Makes the imports that pandas puts off."""
    frame = pd.DataFrame({"day": pd.to_datetime(["2000-01-01", "2000-01-02"]), "value": [1.0, 2.0]})
    print(frame.groupby("day").sum().resample("D").mean().describe(), frame.pivot_table(index="day"))
    pd.read_csv(io.StringIO(frame.merge(frame).to_csv()))
    frame.plot(x="day")


def _number(value: float) -> str:
    return f"{value:.6f}".rstrip("0").rstrip(".") if abs(value) >= 1 else f"{value:.6g}"


def _frame(table: dict[str, Any]) -> Any:
    columns = {}
    for field in table["schema"]["fields"]:
        values = pd.Series([row[field["name"]] for row in table["data"]], dtype="object")
        if field["type"] == "datetime":
            columns[field["name"]] = pd.to_datetime(values, format="ISO8601")
        else:
            columns[field["name"]] = values.astype(field.get("extDtype") or _DTYPES[field["type"]])
    return pd.DataFrame(columns)
