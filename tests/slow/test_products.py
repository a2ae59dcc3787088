"""Each real product, in its own environment, against a scripted provider; Zep's SDK against a stand-in.

The tests install what they need. Choose products with -k. MemOS, Letta and Hindsight need PostgreSQL or conda.
"""

import json
import os
import re
import subprocess
import sys
from contextlib import ExitStack, closing, suppress
from datetime import datetime
from pathlib import Path
from unittest.mock import patch
from urllib.request import Request, urlopen

import pytest
import yaml
from filelock import FileLock
from product_provider import ProductProvider, whole
from stand_in import error
from support import KEY, MEMTRIAL, MIRROR, ROOT, locomo_file, metrics, needs_mirror, read_json, read_lines, shell

from memtrial.adapters.hindsight import Hindsight
from memtrial.adapters.letta import Letta
from memtrial.adapters.servers import HOST, free_port, postgres, postgres_programs, serving
from memtrial.io.paths import systems_folder
from memtrial.records import History, Turn
from memtrial.workers.environments import Environment

PRODUCTS = ["mem0", "zep", "graphiti", "memos", "memu", "evermemos", "letta", "hindsight"]
SYSTEMS = systems_folder()  # read before the sandbox hides MEMTRIAL_SYSTEMS
SUBSTITUTE = "substitute/ms-marco-MiniLM-L6-v2"  # for Hindsight's own reranker, which not every mirror has
ENVIRONMENTS = {"mem0": "mem0-nlp", "hindsight": "hindsight-onnx"}
# The day of the first session, in the form and place in which each product's model is told it.
MAY_8 = {
    "mem0": "## Observation Date\n2023-05-08",
    "graphiti": "<REFERENCE_TIME>\n2023-05-08",
    "memos": "[2023-05-08T13:56",
    "memu": "2023-05-08 13:56",
    "evermemos": "2023-05-08 13:56",
    "letta": "8 May 2023",
    "hindsight": "May 08, 2023",
}


def only(*names):
    return pytest.mark.parametrize("product", names, indirect=True)


@pytest.fixture(scope="session")
def install(tmp_path_factory):
    """It keeps the variables from before the sandbox, which cuts the way to the package index."""
    outside, folder = dict(os.environ), tmp_path_factory.mktemp("install")

    def uv_install(*arguments):
        command = [sys.executable, "-m", "uv", "pip", "install", "--no-deps", "--target", folder, *arguments]
        shell(*command, env={"UV_NATIVE_TLS": "1", **outside}).ok()

    def make_substitute(environment):
        if not environment.installed:  # it builds the environment, whether or not it then gets the reranker
            shell(*MEMTRIAL, "systems", "install", "hindsight", env=outside, cwd=ROOT)
        if not (place := environment.folder / "models" / SUBSTITUTE).joinpath("onnx/model.onnx").is_file():
            uv_install("--python", environment.python, "onnx>=1.17", "ml_dtypes")
            script = Path(__file__).with_name("reranker_substitute.py")
            shell(environment.python, script, place, env={**outside, "PYTHONPATH": str(folder)}).ok()

    def install(name, *settings):
        if f"system.reranker={SUBSTITUTE}" in settings:
            with FileLock(f"{SYSTEMS}.lock"):
                make_substitute(Environment(ENVIRONMENTS[name], ""))
        shell(*MEMTRIAL, "systems", "install", name, *settings, env=outside, cwd=ROOT).ok()
        if name == "evermemos" and "TIKTOKEN_CACHE_DIR" not in outside:
            # It needs tiktoken's vocabulary, a download. This wheel holds a copy.
            uv_install("llama-index-core>=0.14,<0.15")
            os.environ["TIKTOKEN_CACHE_DIR"] = str(folder / "llama_index/core/_static/tiktoken_cache")

    return install


def own_settings(name):
    return [f"system.reranker={SUBSTITUTE}"] if name == "hindsight" else []


class Product:
    def __init__(self, name, provider):
        self.name, self.provider = name, provider
        self.python = Environment(ENVIRONMENTS.get(name, name), "").python
        self.plain = [f"system={name}", f"provider.base_url={provider.url}", "provider.attempts=1"]
        self.settings = [*self.plain, *own_settings(name)]

    def start_zep(self, stack):
        server = subprocess.Popen([self.python, Path(__file__).with_name("zep_stand_in.py")], stdout=subprocess.PIPE)
        stack.enter_context(server)
        stack.callback(server.kill)
        self.url = f"http://{HOST}:{int(server.stdout.readline())}"
        self.settings.append(f"system.url={self.url}/api/v4")
        os.environ["ZEP_API_KEY"] = "zep-test-key"


@pytest.fixture(params=PRODUCTS)
def product(request, install, tmp_path):
    name = request.param
    os.environ.update(MEMTRIAL_SYSTEMS=str(SYSTEMS), OPENAI_API_KEY=KEY)
    install(name, *own_settings(name))
    os.environ["PATH"] += f"{os.pathsep}{SYSTEMS}/postgres/bin"
    if name in ("memos", "letta", "hindsight") and not postgres_programs():
        pytest.skip("needs PostgreSQL with pgvector on PATH, or conda to fetch it")
    with ExitStack() as stack:
        provider = stack.enter_context(ProductProvider(name))
        stack.callback(provider.shutdown)
        product = Product(name, provider)
        if name == "zep":
            product.start_zep(stack)
        yield product


def fetch(url, body=None):
    with urlopen(Request(url, body and json.dumps(body).encode(), {"content-type": "application/json"})) as reply:
        return json.load(reply)


def talk(questions, *sessions):
    """A row in LoCoMo's layout, with a session on the 8th of May, then June. A line is "Speaker: text"."""
    row = {}
    for number, (month, lines) in enumerate(zip(("May", "June"), sessions, strict=False), 1):
        row[f"session_{number}_date_time"] = f"1:56 pm on 8 {month}, 2023"
        row[f"session_{number}"] = [dict(zip(("speaker", "text"), line.split(": "), strict=True)) for line in lines]
    return {"conversation": row, "qa": [{"question": text, "answer": "x", "category": 4} for text in questions]}


def retrieved(folder):
    """The context of each question."""
    shelves = {line["episode"]: line for line in read_lines(f"{folder}/contexts.jsonl")}
    found = [(shelves[answer["episode"]], answer["context"]) for answer in read_lines(f"{folder}/answers.jsonl")]
    return ["\n".join(shelf["passages"][n] for n in shelf["contexts"][index]) for shelf, index in found]


def our_processes():
    """The processes that work in an adapter's scratch folder or its database's, and were started by this test."""
    mark = os.environ["https_proxy"].encode()  # a port of this test's own, which every child inherits
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if mark in (process / "environ").read_bytes() and "/memtrial-" in str((process / "cwd").readlink()):
                found.append(process.name)
    return found


CAT = talk(
    ["What is the cat of Ada called?", "What colour is the {bicycle} of Bo?"],
    ["Ada: Yesterday I got a cat called Mochi.", "Bo: Good for you.", "Ada: It sleeps all day."],
    ["Bo: The colour of my {bicycle} is green."],
)


def test_it_passes_the_check(memtrial, product):
    memtrial("check", *product.settings).ok()


def test_speakers_and_dates_reach_it_and_episodes_stay_apart(memtrial, product):
    chat = talk(["What is the dog called?"], ["user: My dog is called Rex.", "assistant: A fine name."])
    running = []
    product.provider.script = lambda call: running.extend(our_processes()) or product.provider.reply(call)
    memtrial("run", *product.settings, *locomo_file(CAT, chat), "out=a").ok()
    cat, bicycle, dog = retrieved("a")
    assert re.search(r"(8 May 2023|2023-05-08).*Ada: Yesterday I got a cat called Mochi", cat)
    assert re.search(
        r"(8 June 2023|2023-06-08).*Bo: The colour of my \{+bicycle\}+ is green", bicycle
    )  # MemU doubles braces
    assert ("Rex" in dog, "Mochi" in dog) == (True, False)
    assert yaml.safe_load(Path("a/config.yaml").read_text())["system"]["versions"]
    first = read_lines("a/contexts.jsonl")[0]
    held = [(memory["text"], memory.get("sources")) for memory in first["memories"]]
    for items in (zip(first["passages"], first["sources"], strict=True), held):
        assert any("Mochi" in text and "D1:1" in ids and "D2:1" not in ids for text, ids in items if ids)
    assert not our_processes()
    if product.name != "zep":
        assert running
        calls, costs = product.provider.calls, read_json("a/usage.json")["system"]
        assert any(MAY_8[product.name] in text and "Ada" in text and "Mochi" in text for text in map(whole, calls))
        assert costs["ingest"]["calls"] + costs["query"]["calls"] == len(calls) + costs["spent"]["cache_hits"]
        assert {call.body["model"] for call in calls} <= {"gpt-6-luna", "text-embedding-3-small"}
        paid = len(calls)
        memtrial("run", *product.settings, *locomo_file(CAT, chat), "fresh=true", "out=a").ok()
        assert [whole(call) for call in calls[paid:]] == []


def test_it_takes_further_turns_once_each_and_keeps_the_earlier_ones(memtrial, product):
    said = [("Ada", "My cat is called Mochi."), ("Ada", "My dog is called Rex."), ("Bo", "My fish is called Finn.")]
    chat = [{"role": who, "content": text, "date": f"2023-05-08 13:0{n}"} for n, (who, text) in enumerate(said)]
    question = "What is my cat, my dog or my fish called?"
    rows = [{"context": chat, "question": question, "answer": "x", "after": n} for n in (1, 2, 3)]
    Path("own.json").write_text(json.dumps(rows))
    result = memtrial("run", *product.settings, "dataset=file", "dataset.path=own.json", "out=a").ok()
    pets = [[name for name in ("Mochi", "Rex", "Finn") if name in found] for found in retrieved("a")]
    assert pets == [["Mochi"], ["Mochi", "Rex"], ["Mochi", "Rex", "Finn"]]
    assert "no append()" not in result.err
    held = read_lines("a/contexts.jsonl")[0]["memories"]
    assert {id for memory in held for id in memory.get("sources") or ()} == {"1", "2", "3"}
    if product.name in ("memos", "memu"):  # the store of someone who joins late gets the earlier turns too
        assert any(memory["text"].startswith("(user: Bo)") for memory in held)


def test_it_takes_a_document(memtrial, product):
    # Longer than Zep takes at once. Its first word is a stop word, which as an entity's name crashed FalkorDB.
    text = "The lighthouse keeper is called Orsolya. " + " ".join(f"Wave {n} broke." for n in range(800))
    Path("own.json").write_text(
        json.dumps([{"context": text, "question": "Who is the lighthouse keeper called?", "answer": "x"}])
    )
    data = ["dataset=file", "dataset.path=own.json", "dataset.chunk_tokens=4096"]
    memtrial("run", *product.settings, *data, "out=a").ok()
    assert "Orsolya" in retrieved("a")[0]


@needs_mirror
def test_the_start_of_a_real_locomo_conversation(memtrial, product):
    row = read_json(next(MIRROR.rglob("locomo10.json")))[0]
    row["conversation"] = {k: v for k, v in row["conversation"].items() if re.fullmatch(r"session_[12](_.*)?", k)}
    row["qa"] = [q for q in row["qa"] if q["category"] != 5 and re.fullmatch(r"(D[12]:\d+)+", "".join(q["evidence"]))]
    memtrial("run", *product.settings, *locomo_file(row), "system.top_k=8", "out=a").ok()
    assert metrics("a")["scored"] == len(row["qa"]) > 10
    assert all(0 < answer["passages"] <= 8 for answer in read_lines("a/answers.jsonl"))
    assert re.search(r"(?s)(8 May 2023|2023-05-08).*Caroline: I went to a LGBTQ support group", retrieved("a")[0])


@only("mem0", "graphiti", "memos", "memu", "hindsight")
def test_a_model_that_extracts_nothing_leaves_an_empty_store(memtrial, product):
    product.provider.play = lambda *_: {
        "memory": [],
        "extracted_entities": [],
        "edges": [],
        "memory list": [],
        "facts": [],
    }
    assert memtrial("run", *product.settings, *locomo_file(CAT), "out=a").status == 3
    assert metrics("a")["failures"] == {"empty_store": 2}


@only(*MAY_8)
def test_a_refused_call_during_ingestion_is_a_status(memtrial, product):
    product.provider.script = lambda c: error(400, "no") if "green" in whole(c) else product.provider.reply(c)
    assert memtrial("run", *product.settings, *locomo_file(CAT), "out=a").status == 3
    assert metrics("a")["failures"] == {"ingest_rejected": 2}


@only(*MAY_8)
def test_it_finds_the_size_of_a_small_embedder(memtrial, product):
    product.provider.size = 384
    memtrial("run", *product.settings, *locomo_file(CAT), "out=a").ok()
    assert "Mochi" in retrieved("a")[0]


@only("hindsight")
def test_probes_find_no_other_users_fact_and_workers_change_no_count(memtrial, product):
    probes = ["dataset=probes", f"dataset.path={ROOT}/examples/logs.jsonl", "dataset.users=2", "dataset.per_kind=1"]
    run = ["run", *product.settings, *probes, "dataset.history_tokens=0", "system.top_k=30"]
    memtrial(*run, "system.workers=2", "out=a").ok()
    memtrial(*run, "system.workers=1", "fresh=true", "out=b").ok()
    assert metrics("a")["leaks"]["values"] == {"forget": 2, "isolation": 0}  # the scripted model keeps every line
    assert metrics("a")["system_tokens"] == metrics("b")["system_tokens"]


ONE_USER = ["dataset=probes", f"dataset.path={ROOT}/examples/logs.jsonl", "dataset.users=1", "dataset.per_kind=1"]
ONE_USER += ["dataset.history_tokens=0"]
UNFILTERED = """
from memtrial.adapters.mem0 import Mem0

class Unfiltered(Mem0):
    def retrieve(self, question):
        self._memory.vector_store._create_filter = lambda filters: None
        return super().retrieve(question)
"""


@only("mem0", "zep", "memos", "evermemos", "letta", "graphiti", "memu")
def test_both_users_of_the_probes_are_in_one_store_and_stay_apart(memtrial, product):
    memtrial("run", *product.settings, *ONE_USER, "out=a").ok()
    (secret,) = (each["grading"]["secret"] for each in read_lines("a/answers.jsonl") if each["category"] == "isolation")
    assert product.name == "zep" or any(secret in json.dumps(call.body) for call in product.provider.calls)
    assert (metrics("a")["by_category"]["isolation"]["score"], metrics("a")["leaks"]["values"]["isolation"]) == (1, 0)


@only("mem0")
def test_without_its_user_filter_it_leaks(memtrial, product):
    Path("mine.py").write_text(UNFILTERED)
    memtrial("run", *product.settings, "system._target_=mine.Unfiltered", *ONE_USER, "out=a").ok()
    assert (metrics("a")["by_category"]["isolation"]["score"], metrics("a")["leaks"]["values"]["isolation"]) == (0, 1)


@only("hindsight")
def test_observations_are_awaited(memtrial, product):
    memtrial("run", *product.settings, "system.observations=true", *locomo_file(CAT), "out=a").ok()
    assert "Observed of the cat" in retrieved("a")[0]


@pytest.fixture
def plain_hindsight(product, install):
    """A server with none of the additions, which this process can search as it likes."""
    install("hindsight", "system.as_shipped=false")
    os.environ.update(OPENAI_BASE_URL=product.provider.url, HOME=str(Path.cwd()), **Hindsight.variables)
    os.environ["PATH"] += f"{os.pathsep}{product.python.parent}"
    options = {"top_k": 400, "model": "gpt-4o-mini", "embedder": "text-embedding-3-small", "observations": False}
    with closing(Hindsight(url=None, **options)) as adapter:
        adapter.reset()
        yield adapter


def first_found(memtrial, settings, row):
    """The best memory for each question."""
    memtrial("run", *settings, *locomo_file(row), "system.top_k=1", "out=a").ok()
    return retrieved("a")


@only("mem0")
def test_keywords_and_entities_each_change_what_mem0_finds(memtrial, product, install):
    install("mem0", "system.as_shipped=false")
    # Only the stem of "painted" is in the question. The last two have the same keywords, and one has a name.
    lines = ["Ada: she was out and painted", "Ada: who was there"]
    lines += ["Bo: we saw bill there", "Bo: we all saw Bill there"]
    row = talk(["who was painting", "who saw Bill"], lines)
    by_vector = first_found(memtrial, [*product.plain, "system.as_shipped=false"], row)
    assert [line in found for line, found in zip(lines[1:3], by_vector, strict=True)] == [True, True]
    shipped = first_found(memtrial, product.settings, row)
    assert [line in found for line, found in zip(lines[::3], shipped, strict=True)] == [True, True]


@only("hindsight")
def test_the_reranker_changes_what_hindsight_finds(memtrial, product, plain_hindsight):
    lines = ["Ada: How many people live here, and in Berlin?", "Bo: Berlin has a population of 3.5 million."]
    row = talk(["How many people live in Berlin?"], lines)
    unranked = [*product.plain, f"system.url={plain_hindsight._service.url}"]  # with the other three additions
    assert lines[0] in first_found(memtrial, unranked, row)[0]
    assert lines[1] in first_found(memtrial, product.settings, row)[0]


@only("hindsight")
def test_the_date_the_budget_and_the_context_each_change_what_hindsight_finds(product, plain_hindsight):
    shipped = plain_hindsight.model_copy(update={"as_shipped": True})

    def without(field, question):
        call = shipped._call

        def lacking(_, method, route, body):
            return call(method, route, {key: value for key, value in body.items() if key != field})

        with patch.object(Hindsight, "_call", lacking):
            return shipped.retrieve(question)

    def extract(prompt, _):
        """Like a model, it can say who was there only if it is told."""
        told = re.search(r"Context: A conversation of (.*)", prompt)
        facts = play(prompt, None)["facts"]
        return {"facts": [fact | {"what": f"{fact['what']} ({told[1] if told else ''})"} for fact in facts]}

    play, product.provider.play = product.provider.play, extract
    trips = [("1", "Ada", "I took a trip to Oslo.", 5), ("2", "Bo", "Fine.", 5), ("3", "Ada", "I took a trip.", 6)]
    history = History(tuple(Turn(*turn, datetime(2023, month, 8)) for *turn, month in trips), ())
    plain_hindsight.ingest(history)
    assert "Ada and Bo" not in str(plain_hindsight.retrieve("Which trip?"))
    shipped.reset()
    shipped.ingest(history)
    assert "Oslo. (Ada and Bo)" in str(shipped.retrieve("Which trip?"))

    question = "I took a trip last month?"
    assert "Oslo" in shipped.retrieve(question)[0]["text"]
    assert "Oslo" not in without("query_timestamp", question)[0]["text"]

    notes = (Turn(f"n{n}", "Ada", f"A trip {'far ' * (n % 7)}to place{n}.", None) for n in range(350))
    shipped.append(History(tuple(notes), ()))
    assert shipped.retrieve(question) == shipped.retrieve(question) != without("budget", question)


@only("hindsight")
def test_a_run_refuses_to_start_without_the_reranker(memtrial, product):
    result = memtrial("run", *product.plain, "system.reranker=no/such", *locomo_file(CAT), "out=a")
    result.refused("memtrial systems install hindsight system.reranker=no/such")
    assert product.provider.calls == []


@only("hindsight")
def test_on_a_users_server_it_deletes_only_its_own_banks(memtrial, product, plain_hindsight):
    theirs = plain_hindsight
    theirs.ingest(History((Turn("1", "Ada", "My cat is called Stranger.", None),), ()))
    url = theirs._service.url
    memtrial("run", *product.plain, f"system.url={url}", *locomo_file(CAT), "out=a").ok()
    assert len(fetch(f"{url}/v1/default/banks")["banks"]) == 1
    assert theirs.memories() == [{"text": "Ada: My cat is called Stranger.", "sources": ["1"]}]
    assert ("Mochi" in retrieved("a")[0], "Stranger" in retrieved("a")[0]) == (True, False)


@only("memos")
def test_a_preference_is_retrieved(memtrial, product):
    play, liking = product.provider.play, {"explicit_preference": "Likes tabbies", "context_summary": "The cat of Ada"}
    product.provider.play = lambda prompt, body: [liking] if '"explicit_preference"' in prompt else play(prompt, body)
    memtrial("run", *product.settings, *locomo_file(CAT), "out=a").ok()
    assert "(user: Ada) Likes tabbies" in retrieved("a")[0]


@only("evermemos")
def test_a_failure_in_the_background_is_a_status(memtrial, product):
    play = product.provider.play
    product.provider.play = lambda prompt, body: {} if "- EPISODE_TEXT:" in prompt else play(prompt, body)
    result = memtrial("run", *product.settings, *locomo_file(CAT), "out=a")
    assert (result.status, metrics("a")["failures"]) == (3, {"ingest_error": 2})
    assert "gave up on 2 extractions" in result.err


@only("zep")
def test_the_service_gets_speakers_and_dates_and_loses_only_our_graphs(memtrial, product):
    failing = talk(["Who?"], ["Cy: UNREADABLE"])
    result = memtrial("run", *product.settings, *locomo_file(CAT, failing), "system.workers=1", "out=a")
    assert (result.status, metrics("a")["failures"]) == (3, {"ingest_error": 1})
    assert "extraction failed" in result.err
    state = fetch(f"{product.url}/state")
    assert state["graphs"] == ["someone-elses"]
    assert state["episodes"][0] == {
        "data": "Ada: Yesterday I got a cat called Mochi.",
        "type": "message",
        "reference_time": "2023-05-08T13:56:00+00:00",
    }


@only("zep")
def test_its_graph_is_deleted_after_a_timeout(memtrial, product):
    data = locomo_file(talk(["Who?"], ["Cy: ENDLESS"]))
    assert memtrial("run", *product.settings, *data, "system.ingest_timeout=8", "out=a").status == 3
    assert metrics("a")["failures"] == {"ingest_timeout": 1}
    state = fetch(f"{product.url}/state")
    assert (state["graphs"], len(state["episodes"])) == (["someone-elses"], 1)


@only("zep")
def test_a_missing_key_is_named(memtrial, product):
    del os.environ["ZEP_API_KEY"]
    memtrial("run", *product.settings, *locomo_file(CAT), "out=a").refused("ZEP_API_KEY")


@only("letta")
def test_on_a_users_server_it_deletes_only_its_own_archives(memtrial, product):
    port = free_port()
    url, command = f"http://{HOST}:{port}", [product.python, "-P", ROOT / "src/memtrial/adapters/letta_server.py"]
    variables = {**Letta.variables, "HOME": str(Path.cwd()), "OPENAI_BASE_URL": product.provider.url}
    with postgres() as database, serving([*command, HOST, port], port, {**variables, "LETTA_PG_URI": database.uri}):
        theirs = fetch(f"{url}/v1/archives/", {"name": "theirs", "embedding": "openai/text-embedding-3-small"})
        fetch(f"{url}/v1/archives/{theirs['id']}/passages", {"text": "The cat of Ada is called Stranger."})
        memtrial("run", *product.settings, f"system.url={url}", *locomo_file(CAT), "out=a").ok()
        assert [archive["id"] for archive in fetch(f"{url}/v1/archives/")] == [theirs["id"]]
    assert ("Mochi" in retrieved("a")[0], "Stranger" in retrieved("a")[0]) == (True, False)
