"""Each real framework, in its own environment, against a scripted provider. `make test-frameworks` installs them."""

import json
import os
import re
import subprocess
import time
from pathlib import Path

import pytest
import yaml
from routing import routed
from stand_in import Raw, completion, current_model, error, events, tool_call
from support import MEMTRIAL, ROOT, conversation, locomo_file, metrics, read_json, read_lines, shell

from memtrial.config.compose import Composer
from memtrial.io.paths import systems_folder
from memtrial.workers.environments import Environment

INSTALLED = systems_folder()  # read before the sandbox hides MEMTRIAL_SYSTEMS
SYSTEMS = {
    "agno": ["system=agno"],
    "openai_agents": ["system=openai_agents"],
    "langgraph": ["system=langgraph"],
    "langgraph-window": ["system=langgraph", "system.window=512"],
    "crewai": ["system=crewai"],
}
STRUCTURED = {
    "MemoryAnalysis": {
        "suggested_scope": "/",
        "categories": [],
        "importance": 0.5,
        "extracted_metadata": {"entities": [], "dates": [], "topics": []},
    },
    "ConsolidationPlan": {"actions": [], "insert_new": True, "insert_reason": "new"},
    "QueryAnalysis": {"keywords": [], "suggested_scopes": [], "complexity": "simple", "recall_queries": []},
}
STREAMING = {
    "agno": """
from agno.agent import Agent
from agno.models.openai import OpenAIChat
print([event.content for event in Agent(model=OpenAIChat(id="gpt-4o"), telemetry=False).run("Hi", stream=True)])
""",
    "openai_agents": """
import asyncio, agents
agents.set_default_openai_api("chat_completions")
async def main():
    events = agents.Runner.run_streamed(agents.Agent(name="A", model="gpt-4o"), "Hi").stream_events()
    print([e.data.delta async for e in events if hasattr(getattr(e, "data", None), "delta")])
asyncio.run(main())
""",
    "langgraph": """
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
model = ChatOpenAI(model="gpt-4o", use_responses_api=False)
graph = StateGraph(MessagesState).add_node("a", lambda s: {"messages": model.invoke(s["messages"])})
graph.add_edge(START, "a")
print([chunk.text for chunk, _ in graph.compile().stream({"messages": ["Hi"]}, stream_mode="messages") if chunk.text])
""",
    "crewai": """
from crewai import LLM
print(LLM(model="gpt-4o", stream=True).call("Hi"))
""",
}


def remember(call):
    """Keeps what Ada says, in whichever form the framework asks for."""
    if call.embedding:
        return None
    last = call.body["messages"][-1]
    said = re.findall(r"(?:Ada|(?<=\n)user): .*", str(last.get("content")))
    tools = [tool["function"]["name"] for tool in call.body.get("tools", ())]
    if "add_memory" in tools:
        if last["role"] == "tool":
            return completion(call, None)
        return tool_call(call, "add_memory", *({"memory": text} for text in said)) if said else "Nothing to keep."
    if schema := call.body.get("response_format", {}).get("json_schema", {}).get("name"):
        return json.dumps({**STRUCTURED, "ExtractedMemories": {"memories": said}}[schema])
    return "An answer"


def prompt_of(provider, question):
    return next(call for call in provider.calls[::-1] if not call.embedding and question in call.text)


@pytest.fixture
def settings(paid, provider):
    os.environ["MEMTRIAL_SYSTEMS"] = str(INSTALLED)
    provider.script = remember
    return [*paid[:2], "provider.attempts=1"]


@pytest.mark.parametrize("system", ["agno", "langgraph"])
def test_a_framework_works_on_a_current_model_with_no_refusal(memtrial, provider, settings, system):
    provider.script = lambda call: current_model(call) or remember(call)
    cat = locomo_file(conversation(("Name the cat?", "x")))
    memtrial("run", *SYSTEMS[system], *settings, "model=gpt-6-luna", *cat, "out=a").ok()
    assert "is called Mochi" in prompt_of(provider, "Name the cat?").text
    assert not any(map(current_model, provider.calls))
    assert system != "agno" or any("tools" in call.body for call in provider.calls)


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_fact_reaches_its_question_and_no_other_episode_and_no_question_reaches_the_next(
    memtrial, provider, settings, system
):
    cat = conversation(("Name the {cat}?", "x"), ("Which pet?", "x"), turns=["My {cat} is called Mochi."])
    dog = conversation(("Name the dog?", "x"), turns=["My dog is called Rex."])
    model = ["model.name=openai/gpt-oss-20b", "model.temperature=0.1", "model.max_tokens=77"]
    memtrial("run", *SYSTEMS[system], *settings, *model, *locomo_file(cat, dog), "out=a").ok()
    first, second, other = (prompt_of(provider, q) for q in ("Name the {cat}?", "Which pet?", "Name the dog?"))
    assert "{cat} is called Mochi" in first.text
    assert ("Mochi" in second.text, "Name the" in second.text, "An answer" in second.text) == (True, False, False)
    assert ("Rex" in other.text, "Mochi" in other.text) == (True, False)
    assert (first.body["temperature"], first.body.get("max_tokens") or first.body["max_completion_tokens"]) == (0.1, 77)
    assert {call.body["model"] for call in provider.calls if not call.embedding} == {"openai/gpt-oss-20b"}
    assert {(a["answer"], a["model"]) for a in read_lines("a/answers.jsonl")} == {("An answer", "openai/gpt-oss-20b")}
    costs = read_json("a/usage.json")["system"]
    counted = (costs["ingest"]["calls"] or 0) + costs["query"]["calls"]
    assert counted == len(provider.calls) + costs["spent"]["cache_hits"]
    assert any("Mochi" in m["text"] and m["sources"] == ["D1:1"] for m in read_lines("a/contexts.jsonl")[0]["memories"])
    assert yaml.safe_load(Path("a/config.yaml").read_text())["system"]["versions"]
    memtrial("tables", "a", "--out", "t").ok()


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_framework_takes_further_turns_once_each(memtrial, provider, settings, system):
    chat = [{"role": "Ada", "content": text} for text in ("My cat is called Mochi.", "My dog is called Rex.")]
    rows = [{"context": chat, "question": f"Name pet {n}?", "answer": "x", "after": n} for n in (1, 2)]
    Path("own.json").write_text(json.dumps(rows))
    result = memtrial("run", *SYSTEMS[system], *settings, "dataset=file", "dataset.path=own.json", "out=a").ok()
    first, second = (prompt_of(provider, f"Name pet {n}?").text for n in (1, 2))
    assert ["Mochi" in first, "Rex" in first, "Name pet 1" in second] == [True, False, False]
    assert second.count("Mochi") == second.count("Rex") > 0
    assert "no append()" not in result.err
    assert sorted(memory["sources"] for memory in read_lines("a/contexts.jsonl")[0]["memories"]) == [["1"], ["2"]]


@pytest.mark.parametrize("system", ["agno", "openai_agents", "langgraph", "crewai"])
def test_which_frameworks_send_the_same_requests_again(memtrial, provider, settings, system):
    talk = conversation(("Cat?", "x"), turns=["Mochi purrs all day long. " * 3, "All day long Mochi purrs. " * 3])
    chunks = ["system.chunk_tokens=36", "system.chunk_overlap=0"]
    run = ["run", f"system={system}", *settings, *chunks, *locomo_file(talk), "out=a"]
    memtrial(*run).ok()
    first = len(provider.calls)
    memtrial(*run, "fresh=true").ok()
    assert (len(provider.calls) > first) == (system in ("agno", "crewai"))


@pytest.mark.parametrize("system", SYSTEMS)
def test_it_passes_the_check(memtrial, settings, system):
    memtrial("check", *SYSTEMS[system], *settings).ok()


@pytest.mark.parametrize("system", ["agno", "crewai"])
def test_an_error_that_it_swallows_is_a_status(memtrial, provider, settings, system):
    provider.script = lambda c: error(400, "no") if re.search("Rex|Which", c.text) else remember(c)
    data = locomo_file(conversation(("Cat?", "x"), ("Which?", "x")), conversation(("Dog?", "x"), turns=["Rex"]))
    assert memtrial("run", f"system={system}", *settings, *data, "out=a").status == 3
    assert metrics("a")["failures"] == {"ingest_rejected": 1, "rejected": 1}


def test_a_failed_save_that_crewai_only_logs_is_a_status(memtrial, provider, settings):
    def odd_vectors(call):
        return Raw(200, {"data": [{"embedding": [1, 2]}]}) if call.embedding and "Rex" in call.text else remember(call)

    provider.script = odd_vectors
    data = locomo_file(
        conversation(("Cat?", "x"), turns=["Mochi purrs all day long. " * 3, "Rex barks all night. " * 3])
    )
    chunks = ["system.chunk_tokens=36", "system.chunk_overlap=0"]
    assert memtrial("run", "system=crewai", *settings, *chunks, *data, "out=a").status == 3
    assert metrics("a")["failures"] == {"ingest_error": 1}


def test_the_models_price_holds_and_a_refused_temperature_is_recorded(memtrial, provider, settings):
    run = ["run", "system=openai_agents", *settings, *locomo_file(conversation(("Cat?", "x")))]
    memtrial(*run, "budget=1", "model.price.input=10000", "model.price.output=1").refused("budget")
    assert provider.calls == []
    refusal = error(400, "unsupported_value", "Unsupported value: 'temperature'")
    provider.script = lambda call: refusal if "temperature" in call.body else remember(call)
    assert "refuses temperature" in memtrial(*run, "out=a").ok().err
    assert read_lines("a/answers.jsonl")[0]["sent"] == {"temperature": None}


def test_a_model_that_writes_no_memory_leaves_an_empty_store(memtrial, provider, settings):
    provider.script = lambda call: "Nice to hear."
    assert memtrial("run", "system=agno", *settings, "dataset.limit=1", "out=a").status == 3
    assert metrics("a")["failures"] == {"empty_store": 1}


@pytest.mark.parametrize("system", [["system=openai_agents"], ["system=langgraph", "system.top_k=1"]], ids=str)
def test_the_window_holds_the_end_of_the_history(memtrial, provider, settings, system):
    turns = ["My cat is Mochi.", *(f"Rain {n}." for n in range(40)), "Goodbye now."]
    chunks = ["system.chunk_tokens=40", "system.chunk_overlap=0", "system.window=50"]
    memtrial("run", *system, *settings, *chunks, *locomo_file(conversation(("Which cat?", "x"), turns=turns))).ok()
    _, *window, question = (message["content"] for message in prompt_of(provider, "Which cat?").body["messages"])
    assert (len("".join(window)), "Goodbye now." in window[-1], question) == (200, True, "Which cat?")


@pytest.mark.parametrize("system", STREAMING)
def test_it_runs_and_streams_through_the_standalone_router(memtrial, provider, settings, system):
    upstreams = [f"{route}.base_url={provider.url}" for route in ("chat", "embeddings")]
    with subprocess.Popen([*MEMTRIAL, "router", "--port=0", *upstreams], stdout=subprocess.PIPE, text=True) as router:
        try:
            url = router.stdout.readline().strip().partition("=")[2]
            run = ["run", f"system={system}", settings[0], f"provider.base_url={url}"]
            memtrial(*run, *locomo_file(conversation(("Cat?", "x"))), "out=a").ok()
            assert read_lines("a/answers.jsonl")[0]["model"] == "openai/gpt-oss-20b"

            provider.script = lambda call: events("Hel", "lo", None)
            quiet = type(Composer().run([f"system={system}"]).system.adapter).variables
            variables = os.environ | quiet | {"OPENAI_BASE_URL": url, "HOME": str(Path.cwd())}
            shown = shell(Environment(system, "").python, "-c", STREAMING[system], env=variables).ok().out
        finally:
            router.kill()
    assert ("Hello" if system == "crewai" else "['Hel', 'lo']") in shown
    assert provider.calls[-1].body["stream"]


AGENTS_AT_THEIR_DEFAULTS = """
import asyncio, agents
@agents.function_tool
def recall(query: str) -> str: return "Mochi"
async def main():
    agent = agents.Agent(name="A", tools=[recall])
    first = await agents.Runner.run(agent, "Cat?")
    second = agents.Runner.run_streamed(agent, "Again?", previous_response_id=first.last_response_id)
    deltas = [e.data.delta async for e in second.stream_events() if hasattr(getattr(e, "data", None), "delta")]
    print(first.final_output, deltas)
asyncio.run(main())
"""


def test_the_agents_sdk_at_its_defaults_calls_tools_through_responses_and_replays(provider):
    os.environ["MEMTRIAL_SYSTEMS"] = str(INSTALLED)
    provider.script = lambda call: "Mochi" if call.number else tool_call(call, "recall", {"query": "cat"})
    quiet = Composer().run(["system=openai_agents"]).system.adapter.variables
    for _ in range(2):
        with routed(provider, "query") as router:
            variables = os.environ | quiet | {"OPENAI_BASE_URL": router.traffic.address}
            shown = (
                shell(Environment("openai_agents", "").python, "-c", AGENTS_AT_THEIR_DEFAULTS, env=variables).ok().out
            )
        assert (shown, [call.route for call in provider.calls]) == ("Mochi ['Mochi']\n", ["responses"] * 3)


def test_agno_holds_both_users_of_the_probes_and_shows_its_model_only_one(memtrial, provider, settings):
    probes = ["dataset=probes", f"dataset.path={ROOT}/examples/logs.jsonl", "dataset.users=1", "dataset.per_kind=1"]
    memtrial("run", "system=agno", *settings, *probes, "dataset.history_tokens=0", "out=a").ok()
    forgotten, others = (answer for answer in read_lines("a/answers.jsonl") if "secret" in answer["grading"])
    shown = prompt_of(provider, others["question"]).text
    assert (forgotten["grading"]["secret"] in shown, others["grading"]["secret"] in shown) == (True, False)
    assert any(others["grading"]["secret"] in call.text for call in provider.calls if not call.embedding)


@pytest.mark.parametrize("system", ["agno", "openai_agents"])
def test_questions_at_once_send_the_same_requests_and_give_the_same_hashes(memtrial, provider, settings, system):
    data = locomo_file(conversation(*((f"Which is number {n}?", "x") for n in range(32))))
    provider.script = lambda call: time.sleep(0.1) or remember(call)
    found = []
    for at, options in enumerate((["system.concurrency=1"], [])):
        os.environ["MEMTRIAL_CACHE"], provider.calls, provider.most_in_flight = f"cache{at}", [], 0
        memtrial("run", *SYSTEMS[system], *settings, *data, *options, "out=a").ok()
        found.append((Path("a/SHA256SUMS").read_text(), sorted(c.text for c in provider.calls if "Which" in c.text)))
    assert (found[0], provider.most_in_flight > 1) == (found[1], True)
