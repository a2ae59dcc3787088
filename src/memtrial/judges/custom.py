"""A user's own function as a judge: function(question, answer, golds) returns 0 to 1."""

import inspect
from collections.abc import Sequence
from functools import cached_property
from numbers import Real
from typing import Any, ClassVar

from memtrial.errors import UsageError
from memtrial.io.own_code import OwnCode, import_own
from memtrial.judges.base import Judge
from memtrial.llm.messages import Ask, Outcome
from memtrial.records import OK, Answer
from memtrial.workers.host import load


class FunctionJudge(Judge):
    id = "memtrial.judges.custom.FunctionJudge"
    DEFAULTS: ClassVar[dict[str, Any]] = {}

    function: str
    options: dict[str, Any]

    @property
    def own_code(self) -> OwnCode:
        return OwnCode.imported(self.function.rpartition(".")[0], self.options)

    @property
    def takes_calls_at_once(self) -> bool:
        return inspect.iscoroutinefunction(import_own(self.name, self.function))

    def check(self) -> None:
        try:
            inspect.signature(import_own(self.name, self.function)).bind("question", "answer", [], **self.options)
        except TypeError as error:
            raise UsageError(f"{self.function} must take (question, answer, golds) and its options: {error}.") from None

    def score_batch(self, answers: Sequence[Answer], repeat: int, ask: Ask) -> Any:
        """Call a plain function outside the worker's loop, since it may start one of its own."""
        (answer,) = answers
        value = self._function(answer.question, answer.answer, list(answer.golds), **self.options)

        async def checked() -> list[Outcome[float]]:
            return [
                Outcome(OK, checked_score(await value if inspect.isawaitable(value) else value, self.function, answer))
            ]

        return checked()

    async def score(self, answer: Answer, repeat: int, ask: Ask) -> Outcome[float]:
        outcome: Outcome[float] = (await self.score_batch([answer], repeat, ask))[0]
        return outcome

    @cached_property
    def _function(self) -> Any:
        return load(self.function)


def checked_score(value: Any, judge: str, answer: Answer) -> float:
    number = value.item() if hasattr(value, "item") and not hasattr(value, "__len__") else value  # NumPy's scalars
    if not isinstance(number, Real) or not 0 <= float(number) <= 1:
        raise UsageError(f"{judge} gave {value!r:.60} for question {answer.id}. A score is a number from 0 to 1.")
    return float(number)
