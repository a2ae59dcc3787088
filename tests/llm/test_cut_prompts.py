"""A server that cuts a prompt to its window gives no score, and is asked again once the window is raised."""

import openai
import pytest
from routing import routed
from stand_in import completion, error
from support import conversation, locomo_file, metrics, read_lines


def with_window(window, characters_per_token=4):
    def script(call):
        tokens = int(len(call.prompt) / characters_per_token)
        usage = {"prompt_tokens": min(tokens, window), "completion_tokens": 1}
        return completion(call, "Mochi" if tokens <= window else "No idea", usage=usage)

    return script


@pytest.fixture
def run(paid):
    long = conversation(*((f"Cat {n}?", "Mochi") for n in range(3)), turns=["It rained all day. " * 1220])
    return ["run", *paid[:2], *locomo_file(long, conversation(("Cat?", "Mochi"))), "out=a"]


@pytest.mark.parametrize(("window", "characters_per_token"), [(4096, 4), (4095, 4), (2050, 4), (5000, 4), (8192, 2)])
def test_a_cut_prompt_is_too_long_until_the_window_is_raised(memtrial, provider, run, window, characters_per_token):
    provider.script = with_window(window, characters_per_token)
    result = memtrial(*run)
    assert (result.status, metrics("a")["failures"], len(provider.calls)) == (3, {"too_long": 3}, 4 + 1)
    assert f"tokens to {window:,}. Raise its context window" in result.err
    provider.reset()
    provider.script = with_window(10**6, characters_per_token)
    memtrial(*run).ok()
    assert (metrics("a")["score"], len(provider.calls)) == (1, 3)


def test_a_cut_prompt_that_an_earlier_release_stored_is_asked_again(memtrial, provider, run, monkeypatch):
    provider.script = with_window(4096)
    with monkeypatch.context() as patched:
        patched.setattr("memtrial.llm.cut_prompts._can_be_cut", lambda *_: False)
        memtrial(*run).ok()
    assert metrics("a")["score"] == 0.25
    provider.script = with_window(10**6)
    memtrial(*run).ok()
    assert (metrics("a")["score"], len(provider.calls)) == (1, 4 + 3)


@pytest.mark.parametrize("refuses", [False, True], ids=["counts on", "refuses a longer prompt"])
def test_a_thrifty_tokenizer_costs_one_call_and_no_question(memtrial, provider, run, refuses):
    def thrifty(call):
        if refuses and "pad pad" in call.prompt:
            return error(400, "context_length_exceeded")
        tokens = 4096 + call.prompt.count(" pad") if "rained" in call.prompt else 30
        return completion(call, "Mochi", usage={"prompt_tokens": tokens, "completion_tokens": 1})

    provider.script = thrifty
    for _ in range(2):
        memtrial(*run).ok()
        assert (metrics("a")["score"], len(provider.calls)) == (1, 4 + 1)
    assert not any("prompt_cut" in answer for answer in read_lines("a/answers.jsonl"))


@pytest.mark.parametrize("route", ["chat", "responses"])
def test_a_systems_cut_prompt_is_too_long(provider, route):
    def ask(router):
        said = [{"role": "user", "content": "It rained all day. " * 1220}]
        return router.chat(messages=said) if route == "chat" else router.openai.responses.create(model="m", input=said)

    provider.script = with_window(4096)
    with routed(provider) as router:
        with pytest.raises(openai.BadRequestError, match="Raise its context window"):
            ask(router)
        assert router.statuses() == ["too_long"]
    provider.script = with_window(8192)
    with routed(provider) as router:
        assert "Mochi" in ask(router).to_json()
