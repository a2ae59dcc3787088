"""Any LLM behind the chat completions API."""

from dataclasses import replace
from functools import partial

from memtrial.llm.endpoint import ChatOptions, Endpoint
from memtrial.llm.messages import Ask, Message, Outcome, Reply, Request
from memtrial.llm.provider import Provider
from memtrial.models.base import Model
from memtrial.prompts import Prompt

_MARKER = "FINAL ANSWER:"


class Chat(ChatOptions, Model):
    id = "memtrial.models.chat.Chat"

    @property
    def chat_options(self) -> ChatOptions:
        return self

    def endpoint(self, provider: Provider, prompt: Prompt) -> Endpoint:
        return Endpoint("model", provider, self.name, self, prompt.typical_reply_tokens)

    async def answer(self, question: str, context: str, prompt: Prompt, ask: Ask) -> Outcome[str]:
        message = Message("user", prompt.fill(context=context, question=question))
        outcome = await ask(Request((message,)), partial(read_answer, published=prompt.file is None))
        if outcome.value is None or outcome.reply is None:
            return outcome
        markers = outcome.reply.visible_text.count(_MARKER)
        if markers > 1:
            return replace(outcome, marker="repeated")
        return replace(outcome, marker="missing") if not markers and _MARKER[:-1] in prompt.text else outcome


def read_answer(reply: Reply, *, published: bool = True) -> str | None:
    """Return what follows the marker, or the whole reply if it has none.

    Of several markers the last counts. Under a published prompt it is the first, as in that protocol.
    """
    text, *marked = (part.strip() for part in reply.visible_text.split(_MARKER))
    if marked:
        text = marked[0] if published else next(filter(None, reversed(marked)), "")
    return text if text and reply.finish_reason != "content_filter" else None
