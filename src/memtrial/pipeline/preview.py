"""Shows a run's prompt without a call, and copies its template for the user to edit."""

import re
from contextlib import closing
from pathlib import Path

from memtrial.config.run import Run
from memtrial.errors import UsageError
from memtrial.io.files import write_text, yaml_text
from memtrial.io.paths import STUDY_CONF
from memtrial.llm.money import Budget
from memtrial.llm.store import ReplyStore
from memtrial.pipeline.contexts import Context, questions_in_context
from memtrial.prompts import Prompt
from memtrial.systems.base import Reuse


def filled_prompt(run: Run, question_id: str | None) -> tuple[str, str]:
    """Return a question's id and the prompt that the model would get for it. The default is the first question."""
    run = run.reusing(Reuse(any=True))  # it shows what the system gave last
    with closing(ReplyStore()) as store:
        questions = questions_in_context(run, run.system.start(run.setup(Budget(), store)), run.episodes())
        asked = next((asked for asked in questions if question_id in (None, asked.question.id)), None)
    if asked is None:
        raise UsageError(f"This run has no question {question_id!r}. Ids look like {run.dataset.chosen[0].id}.")
    if not isinstance(asked.context, Context):
        raise UsageError("This system gives a prompt only if it has retrieve(), and has been run on this question.")
    return asked.question.id, "".join(run.prompt.fill(context=asked.context.text, question=asked.question.asked))


def copy_template(prompt: Prompt, name: str) -> Path:
    """Save the prompt in the study's conf/ under a new name, and return the path of its template."""
    if not re.fullmatch(r"[A-Za-z][\w-]*", name):
        raise UsageError(f"--copy takes a name of letters, digits, _ and -, such as my_prompt, not {name!r}.")
    template, config = STUDY_CONF / "prompt" / f"{name}.txt", STUDY_CONF / "prompt" / f"{name}.yaml"
    for path in (template, config):
        if path.exists():
            raise UsageError(f"{path} exists already. Choose another name.")
    write_text(template, prompt.text)
    write_text(config, yaml_text({"file": f"prompt/{name}.txt", "typical_reply_tokens": prompt.typical_reply_tokens}))
    return template
