"""The templates from which facts are made. docs/reference/planted-facts.md describes their file."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from memtrial.errors import UsageError
from memtrial.io.files import read_yaml
from memtrial.io.rows import Text, row_errors
from memtrial.io.text import keywords
from memtrial.parts import Options

BUILT_IN = Path(__file__).with_name("templates.yaml")
SLOT = "{}"
VALUES_PER_FACT = 3  # the current one, an old one, and that of the distractor


def _has_slot(text: str) -> str:
    if SLOT not in text:
        raise ValueError(f"should have {SLOT} where the value goes")
    return text


Statement = Annotated[str, AfterValidator(_has_slot)]


class FactTemplate(Options):
    subject: Text  # completes "What is …?" and "Please forget …"
    say: list[Statement] = Field(min_length=1)
    distractor: Statement  # the same kind of fact, about someone or something else
    paraphrase: Text | None = None  # the subject, in words that no statement has
    topics: list[Text] = Field(default_factory=list)  # words that show that a log may touch the subject already
    values: Literal["name", "surname", "code"] | list[Text] = "name"

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if isinstance(self.values, list) and len(set(self.values)) < VALUES_PER_FACT:
            raise ValueError(
                f"values should be name, surname, code, or a list of at least {VALUES_PER_FACT} different ones"
            )
        if not all(set(keywords(self.subject)) & set(keywords(statement)) for statement in self.say):
            raise ValueError("each statement in `say` should share a word with the subject, or a search shows no leak")
        return self

    @property
    def telltales(self) -> list[str]:
        """The topics in lower case. By default, the subject's longest word."""
        return [topic.casefold() for topic in self.topics] or [max(keywords(self.subject), key=len)]

    @property
    def wording(self) -> str:
        return "\n".join([self.subject, self.paraphrase or "", self.distractor, *self.say]).casefold()


def read_templates(path: Path) -> list[FactTemplate]:
    if not isinstance(entries := read_yaml(path), list) or not entries:
        raise UsageError(f"{path} should hold a list of fact templates. See docs/reference/planted-facts.md.")
    templates = []
    for number, entry in enumerate(entries, 1):
        with row_errors(path, number, "docs/reference/planted-facts.md"):
            templates.append(FactTemplate.model_validate(entry))
    return templates
