"""Chat logs, as each product exports them."""

import json
from pathlib import Path

import pandas
import pytest

from memtrial.config.compose import Composer

ASK, REPLY, MORE, LAST = "Where is my tent?", "On its way.", "When?", "Monday."
CHAT = [("user", ASK), ("assistant", REPLY), ("user", MORE), ("assistant", LAST)]


def messages(pairs, role="role", content="content"):
    return [{role: speaker, content: text} for speaker, text in pairs]


def write(rows, name="logs.jsonl"):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    return name


def read(rows, *options):
    """Return each user's conversations, and the summary."""
    path = rows if isinstance(rows, str) else write(rows)
    logs = Composer().run(["dataset=probes", f"dataset.path={path}", *options]).dataset._logs
    return [[list(each.utterances) for each in theirs] for theirs in logs.by_user.values()], "\n".join(logs.summary)


def request(minute, sent, reply, session="s", user="ann", day=1):
    time = f"2025-03-0{day}T10:0{minute}:00Z"
    return {"id": minute, "timestamp": time, "userId": user, "sessionId": session, "input": sent, "output": reply}


def test_a_chatgpt_export_gives_its_current_branch_and_is_dealt_to_made_up_users():
    def node(parent, role, *parts, kind="text", **more):
        return {
            "parent": parent,
            "message": {"author": {"role": role}, "content": {"content_type": kind, "parts": parts}, **more},
        }

    mapping = {
        "last": node("more", "assistant", LAST),
        "root": {"parent": None, "message": None},
        "memory": node("root", "user", "HIDDEN", metadata={"is_visually_hidden_from_conversation": True}),
        "ask": node("memory", "user", {"asset_pointer": "file"}, ASK, kind="multimodal_text"),
        "retried": node("ask", "assistant", "HIDDEN"),
        "thought": node("ask", "assistant", "HIDDEN", kind="thoughts"),
        "call": node("thought", "assistant", "HIDDEN", recipient="bio"),
        "reply": node("call", "assistant", REPLY, recipient="all"),
        "more": node("reply", "user", MORE),
    }
    rows = [{"create_time": 1736000000.5 + 86400 * n, "current_node": "last", "mapping": mapping} for n in range(16)]
    users, summary = read(rows)
    assert users == [[CHAT, CHAT]] * 8
    assert summary == (
        "a ChatGPT export: 8 users, 16 conversations, 64 messages, 4 January 2025 to 19 January 2025\n"
        "The logs are one person's, so their conversations are dealt to 8 made-up users\n"
        "Left out: 16 system messages, 32 tool messages"
    )


def test_a_claude_export_gives_the_text_of_its_last_branch():
    plain = [{"sender": "human" if role == "user" else role, "text": text, "content": []} for role, text in CHAT]
    parts = [{"type": "thinking", "thinking": "HIDDEN"}, {"type": "text", "text": LAST}]
    tree = [each | {"uuid": str(n + 1), "parent_message_uuid": str(n)} for n, each in enumerate(plain)]
    tree.append(tree[-1] | {"uuid": "retry", "text": f"HIDDEN {LAST}", "content": parts})
    rows = [
        {"account": {"uuid": "a"}, "created_at": "2025-03-01T10:00:00Z", "chat_messages": m} for m in (plain, tree, [])
    ]
    assert read(rows)[0] == [[CHAT], [CHAT]]
    assert read([*rows, rows[0] | {"account": {"uuid": "b"}}])[0] == [[CHAT, CHAT], [CHAT]]


def test_fine_tuning_lines_and_sharegpt_name_no_user():
    tuned = [{"messages": messages([("system", "HIDDEN"), *pairs]), "tools": []} for pairs in (CHAT[:2], CHAT)]
    shared = [{"id": "a", "conversations": messages([("human", ASK), ("gpt", REPLY)], "from", "value")}]
    users, summary = read(tuned)
    assert (users, read(shared)[0]) == ([[CHAT[:2]], [CHAT]], [[CHAT[:2]]])
    assert "name no user (dataset.columns.user=HEADING), so their conversations are dealt to 2 made-up" in summary


@pytest.mark.parametrize(
    "wrap",
    [
        lambda sent: sent,
        lambda sent: {"messages": sent, "model": "m"},
        lambda sent: json.dumps(json.dumps({"messages": sent})),
        lambda sent: {"args": [], "kwargs": {"messages": sent}},
        lambda sent: sent[-2:],  # a window
        lambda sent: sent[-1]["content"],  # no history
    ],
)
def test_the_requests_of_a_langfuse_session_become_one_conversation(wrap):
    sent = [wrap(messages([("system", "HIDDEN"), *CHAT[:end]])) for end in (1, 3)]
    rows = [request(2, sent[1], {"choices": [{"message": messages(CHAT)[3]}]}), request(1, sent[0], REPLY, user=None)]
    users, summary = read([*rows, request(3, "STRANGER", "Hi", session="other", user=None)])
    assert (users, "1 conversation with no user" in summary) == ([[CHAT]], True)


def test_a_retry_replaces_its_reply_and_a_repeated_word_is_kept():
    rows = [request(1, ASK, REPLY), request(2, messages(CHAT[:3]), "Never."), request(3, messages(CHAT[:3]), LAST)]
    assert read([*rows, request(4, MORE, LAST)])[0] == [[CHAT + CHAT[2:]]]


def test_a_reply_that_the_next_request_rewords_is_kept_once():
    assert read([request(1, ASK, f"{REPLY} [1]"), request(2, messages(CHAT[:3]), LAST)])[0] == [[CHAT]]


def test_langfuse_observations_in_a_table_give_only_their_roots():
    root = {"id": 1, "user_id": "a", "session_id": "s", "start_time": "2025-03-01 10:00:00.963000", "output": REPLY}
    root |= {"input": json.dumps(messages(CHAT[:1])), "parent_observation_id": ""}
    pandas.DataFrame([root, root | {"parent_observation_id": "1", "input": "HIDDEN"}]).to_csv("logs.csv", index=False)
    users, summary = read("logs.csv")
    assert (users, "1 step inside a trace" in summary) == ([[CHAT[:2]]], True)


def test_langsmith_runs_are_grouped_by_thread_and_not_by_project():
    def dumped(role, text):
        kind = "HumanMessage" if role == "user" else "AIMessage"
        return {
            "lc": 1,
            "type": "constructor",
            "id": ["langchain", "schema", "messages", kind],
            "kwargs": {"content": text},
        }

    def run(minute, thread, inputs, outputs, parent=None):
        row = {"run_type": "chain", "session_id": "project", "start_time": f"2025-03-01T10:0{minute}:00"}
        extra = {"metadata": {"thread_id": thread, "user_id": "ann"}}
        return row | {"inputs": inputs, "outputs": outputs, "extra": extra, "parent_run_id": parent}

    state = messages([("human", ASK), ("ai", REPLY), ("human", MORE), ("ai", LAST)], role="type")
    generated = {"generations": [[{"text": REPLY, "message": dumped(*CHAT[1])}]]}
    rows = [
        run(1, "a", {"messages": [[dumped(*CHAT[0])]]}, generated),
        run(2, "a", {"messages": [["user", MORE]]}, {"messages": state}),
        run(3, "a", {"input": "HIDDEN"}, None, parent="2"),
        run(4, "b", {"question": ASK}, {"answer": REPLY}),
    ]
    frame = pandas.DataFrame(rows)
    frame.assign(
        **{name: frame[name].map(json.dumps) for name in ("inputs", "extra")},
        outputs=[row["outputs"] and json.dumps(row["outputs"]) for row in rows],
    ).to_parquet("runs.parquet")
    assert read(rows)[0] == read("runs.parquet")[0] == [[CHAT, CHAT[:2]]]


def test_a_table_of_messages_is_grouped_by_ticket_and_keeps_repeats():
    Path("desk.csv").write_text(
        "Export of tickets\nTicket ID;User ID;Role;Created at;Text\n"
        f"1;sam;admin;2025-03-01 10:05;{REPLY}\n1;ann;end-user;2025-03-01 10:00;{ASK}\n"
        f"2;ann;end-user;2025-03-01 11:00;{MORE}\n2;ann;end-user;2025-03-01 11:01;{MORE}\n"
    )
    assert read("desk.csv")[0] == [[CHAT[:2], [CHAT[2], CHAT[2]]]]


@pytest.mark.parametrize("session", [None, "s"])
def test_conversations_of_different_days_are_never_merged(session):
    def rows(day):
        return [request(1, ASK, REPLY, session), request(2, messages(CHAT[:3]), LAST, session, day=day)]

    assert (read(rows(1))[0], read(rows(2))[0]) == ([[CHAT]], [[CHAT[:2], CHAT]])


def test_speakers_that_do_not_show_who_the_user_is_are_refused(memtrial):
    rows = [{"user": "u1", "messages": messages([("Sam", REPLY), ("Ann", MORE), ("system", "HIDDEN")])}]
    memtrial("run", "dataset=probes", f"dataset.path={write(rows)}").refused("dataset.user_speakers=[NAME")
    assert read(rows, "dataset.user_speakers=[ann]")[0] == read([rows[0] | {"user": "Ann"}])[0] == [[CHAT[1:3]]]


def test_a_run_begins_with_what_was_read_and_records_a_layout_of_the_users(memtrial):
    (own := Path("conf/layout/logs/mine.yaml")).parent.mkdir(parents=True)
    own.write_text("{title: our logs, has: [chat], columns: {chat: []}, fields: {messages: chat.lines}}")
    probes = ["dataset=probes", f"dataset.path={write([{'chat': {'lines': messages(CHAT)}}])}"]
    printed, before = memtrial("run", *probes, "system=none").ok().err, Composer().run(probes).settings()
    assert printed.startswith("Read     our logs: 1 user, 1 conversation, 4 messages, no dates")
    own.write_text(own.read_text().replace("chat.lines", "'chat.lines[:2]'"))
    assert Composer().run(probes).settings() != before
