"""Checks the rows of a data file, and names the one at fault."""

import ast
import json
import re
import unicodedata
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, model_validator

from memtrial.errors import UsageError, describe

# A quoted string or the end of a dict, and the space before the next item if no comma stands there.
_LIST_ITEM = re.compile(r"""('(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?|\})(\s+(?=['"{]))?""", re.S)


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("should have some text")
    return text


Text = Annotated[str, AfterValidator(_not_blank)]


class Row(BaseModel):
    """A row's model that accepts keys in any letter case, and numbers wherever text is wanted."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            raise ValueError(f"should be an object with {', '.join(cls.model_fields)}")
        return lower_keys(value)


def composed(name: str) -> str:
    """Return a name in one spelling, since programs write an accented letter as one character or as two."""
    return unicodedata.normalize("NFC", name)


def lower_keys(mapping: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in mapping.items()}


def list_in_cell(value: Any, kind: type[str] | type[dict[str, Any]]) -> Any:
    """Return the list of texts or of dicts that a cell spells out, as JSON or as pandas' `to_csv` writes it.

    Any other value, such as [1] or [sic], comes back unchanged.
    """
    if isinstance(value, str) and value.lstrip().startswith("[") and value.rstrip().endswith("]"):
        for parse in (json.loads, _python_list):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                items = parse(value.strip())
                json.dumps(items, ensure_ascii=False).encode()  # half a surrogate pair could not be written
                others = [item for item in items if not isinstance(item, kind)]
                if len(others) < len(items) and all(kind is str and isinstance(n, int | float) for n in others):
                    return items
    return value


def _python_list(text: str) -> Any:
    """Parse a printed list or NumPy array. An array has no commas, so Python would join its strings into one."""
    with warnings.catch_warnings(action="ignore"):  # about backslashes
        return ast.literal_eval(_LIST_ITEM.sub(lambda found: found[1] + ("," if found[2] else ""), text))


@contextmanager
def row_errors(file: object, row: int | str, page: str = "docs/reference/datasets.md") -> Iterator[None]:
    """Turn a ValueError into a message that names the file and the row."""
    try:
        yield
    except ValueError as error:
        reason = describe(error) if isinstance(error, ValidationError) else error
        raise UsageError(f"{file}, row {row}: {reason}. See {page}.") from None
