from own_code import statuses
from stand_in import completion
from support import metrics, read_lines


def summaries(provider):
    return [call for call in provider.calls if "The summary so far" in call.prompt]


def test_the_model_reads_a_rolling_summary_and_the_latest_turns(run, provider, write_rows):
    write_rows(("ada", "Early?", "x", "0", "1"), ("ada", "Late?", "x", "2", "2"))
    provider.script = lambda call: f"Summary {len(summaries(provider))}" if "so far" in call.prompt else None
    run("system=summary", "system.window=15").ok()
    first, second = (call.prompt for call in summaries(provider))
    assert "Quill" in first and "Zinc" not in first
    assert "Summary 1" in second and "Zinc" in second and "Quill" not in second
    early, late = sorted(
        (call.prompt for call in provider.calls if "\nQuestion: " in call.prompt), key=lambda text: "Late" in text
    )
    assert 'Summary 1\n[8 May 2023] user: The café is called "Le Zinc".\n' in early
    assert "Summary 2\n[1 June 2023] user: My parrot is named Zandrupel.\n" in late
    # The summary may well hold the evidence, so a recall of one half would be a wrong number.
    assert metrics("a")["evidence_recall"]["score"] is None
    assert metrics("a")["system_tokens"]["ingest"]["gpt-4o-mini"]["calls"] == 2


def test_a_summary_is_held_to_its_size(run, provider):
    provider.script = lambda call: "word " * 100
    run("system=summary", "system.size=10", "system.window=0").ok()
    assert {answer["context_tokens"] for answer in read_lines("a/answers.jsonl")} == {10}


def test_a_summary_that_was_broken_off_is_a_status(run, provider):
    provider.script = lambda call: completion(call, "Ada has a", "length")
    assert run("system=summary", "system.window=0").status == 3
    assert set(statuses()) == {"ingest_cut_off"}
