"""A user's own function as a judge: function(question, answer, golds) returns 0 to 1."""

import inspect
from numbers import Real
from pathlib import Path
from typing import Any, ClassVar

from memtrial.agents.worker import explain
from memtrial.errors import UsageError
from memtrial.io.console import warn
from memtrial.io.own_code import OwnCode, import_own, opened_here
from memtrial.io.secret_options import redact, secrets_in
from memtrial.judges.base import Judge
from memtrial.llm.messages import Ask, Outcome
from memtrial.records import OK, Answer


class FunctionJudge(Judge):
    DEFAULTS: ClassVar[dict[str, Any]] = {}

    function: str
    options: dict[str, Any]

    _call: Any = None
    _warned: bool = False

    @property
    def own_code(self) -> OwnCode:
        return OwnCode.imported(self.function.rpartition(".")[0], self.options)

    def check(self) -> None:
        self._call = import_own(self.name, self.function)
        try:
            inspect.signature(self._call).bind("question", "answer", [], **self.options)
        except TypeError as error:
            raise UsageError(f"{self.function} must take (question, answer, golds) and its options: {error}.") from None

    async def score(self, answer: Answer, repeat: int, ask: Ask) -> Outcome[float]:
        if not self._call:
            self.check()
        try:
            with opened_here(Path.cwd()).watching():
                value = self._call(answer.question, answer.answer, list(answer.golds), **self.options)
                value = await value if inspect.isawaitable(value) else value
        except Exception as error:
            if not self._warned:
                self._warned = True
                warn(f"{self.function}, at {answer.id}, raised {redact(explain(error), secrets_in(self.options))}")
            return Outcome("error")
        return Outcome(OK, checked_score(value, self.function, answer))


def checked_score(value: Any, judge: str, answer: Answer) -> float:
    number = value.item() if hasattr(value, "item") and not hasattr(value, "__len__") else value  # NumPy's scalars
    if not isinstance(number, Real) or not 0 <= float(number) <= 1:
        raise UsageError(f"{judge} gave {value!r:.60} for question {answer.id}. A score is a number from 0 to 1.")
    return float(number)
