"""Any LLM behind the chat completions API."""

from memtrial.llm.endpoint import ChatOptions, Endpoint
from memtrial.llm.messages import Ask, Message, Outcome, Reply, Request
from memtrial.llm.provider import Provider
from memtrial.models.base import Model
from memtrial.prompts import Prompt

_MARKER = "FINAL ANSWER:"


class Chat(ChatOptions, Model):
    def endpoint(self, provider: Provider, prompt: Prompt) -> Endpoint:
        return Endpoint("model", provider, self.name, self, prompt.typical_reply_tokens)

    async def answer(self, question: str, context: str, prompt: Prompt, ask: Ask) -> Outcome[str]:
        message = Message("user", prompt.fill(context=context, question=question))
        return await ask(Request((message,)), read_answer)


def read_answer(reply: Reply) -> str | None:
    """As in the published protocol: what follows the first marker, up to a second."""
    text = reply.visible_text
    answer = text.split(_MARKER)[1].strip() if _MARKER in text else text
    return answer if answer and reply.finish_reason != "content_filter" else None
