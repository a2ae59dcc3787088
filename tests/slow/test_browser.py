"""The report in a real Chromium, opened from disk as a mailed file would be."""

import json
import os
import random
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from reports import MARKUP, marked_up_runs
from result_files import scored_run
from stand_in import normally
from support import needs_mirror, read_lines
from tool_model import play

from memtrial import load_runs

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# The least ratio between the colour of any text and the colour behind it, as WCAG defines it.
CONTRAST = """() => {
  const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const light = (rgb) => [0.2126, 0.7152, 0.0722].reduce((sum, weight, at) => {
    const c = rgb[at] / 255;
    return sum + weight * (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
  }, 0.05);
  const behind = (node) => {
    const colour = channels(getComputedStyle(node).backgroundColor);
    return colour[3] === 0 ? behind(node.parentElement) : colour;
  };
  const ratio = (a, b) => Math.max(light(a), light(b)) / Math.min(light(a), light(b));
  const ratios = [...document.querySelectorAll("h1, p, a, b, td, summary, label, figcaption, text")].map((node) =>
    ratio(channels(getComputedStyle(node)[node.tagName === "text" ? "fill" : "color"]), behind(node)));
  const cell = getComputedStyle(document.querySelector("#categories path[style*='--heat']")).fill;
  return Math.min(...ratios, ratio(channels(getComputedStyle(document.body).color), channels(cell)));
}"""
CLIPPED = """() => [...document.querySelectorAll("text")].filter((text) => {
  const [own, figure] = [text, text.closest("svg")].map((node) => node.getBoundingClientRect());
  return own.left < figure.left - 1 || own.right > figure.right + 1 || own.top < figure.top - 2;
}).map((text) => text.textContent)"""


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "Install Chromium, or give its path in CHROMIUM."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def opened(browser, memtrial):
    """Writes a report and opens it. Any error in the page, or request from it, fails the test."""
    faults = []

    def open_report(*arguments, **options):
        memtrial("report", *arguments, "--out", "report.html").ok()
        address, page = Path("report.html").resolve().as_uri(), browser.new_page(offline=True, **options)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: request.url == address or faults.append(request.url))
        page.goto(address)
        return page

    yield open_report
    for context in browser.contexts:
        context.close()
    assert faults == []


def shown(page, *numbers):
    expect(page.locator("article h3")).to_contain_text([f"Question {number} " for number in numbers])
    expect(page.locator("article")).to_have_count(len(numbers))


def choose(page, **choices):
    for name, label in choices.items():
        page.select_option(f"[name={name}]", label=label)


def test_markup_is_shown_as_typed_and_never_runs(opened, memtrial):
    page = opened(*marked_up_runs(memtrial), "--title", MARKUP, "--label", MARKUP, "--label", "b", "--label", "c")
    page.fill("[name=search]", "<b>BOLD</b> ${x} (?")
    shown(page)
    page.fill("[name=search]", "<b>BOLD</b> ${x} key0")
    shown(page, 0)
    page.click("article summary")
    for place in ("h1", "article h3", "article li"):
        expect(page.locator(place).first).to_contain_text(MARKUP)
    expect(page.locator(".answer", has=page.locator("h4", has_text=MARKUP)).locator(".text")).to_have_text(
        f"{MARKUP} key0"
    )
    expect(page.locator("mark").first).to_have_text("<b>bold</b>")
    assert (page.evaluate("window.ran"), page.locator("img, i").count()) == (None, 0)


def test_each_filter_finds_just_its_questions(opened, memtrial):
    page = opened(*marked_up_runs(memtrial))
    shown(page, 0, 1, 2, 3)
    choose(page, category="<i>$x$")
    shown(page, 1, 2, 3)
    choose(page, run="weak", status="✗ Wrong")
    shown(page, 1, 2)
    expect(page.locator("article h4")).to_have_text(["weak", "weak"])
    choose(page, status="! No score: system_error")
    shown(page, 3)
    page.click("text=Clear")
    shown(page, 0, 1, 2, 3)
    choose(page, run="strong", other="weak")
    shown(page, 1, 2)  # a failure is no disagreement
    expect(page.locator("article").first.locator(".verdict")).to_have_text(["✓ Correct", "✗ Wrong"])
    choose(page, run="All runs", other="Any other run")
    shown(page, 1, 2, 3)
    page.fill("[name=search]", "key2 no IDEA")
    shown(page, 2)


def test_the_keyboard_alone_searches_filters_and_turns_pages(opened, memtrial):
    memtrial("run", "-m", "system=bm25,oracle", "dataset.conversations=2", "out=runs").ok()
    page = opened("runs")
    expect(page.locator("#count")).to_have_text("28 of 28 questions. Showing 1 to 10.")

    def tab_to(selector):
        for _ in range(80):
            page.keyboard.press("Tab")
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
                return
        pytest.fail(f"Tab never reaches {selector}")

    page.keyboard.type("/nothing-has-this")
    expect(page.locator("#count")).to_have_text("0 of 28 questions.")
    tab_to("[type=reset]")
    page.keyboard.press("Enter")
    expect(page.locator("article")).to_have_count(10)
    tab_to("#next")
    page.keyboard.press("Enter")
    expect(page.locator("#count")).to_contain_text("Showing 11 to 20.")
    tab_to("article summary")
    page.keyboard.press("Enter")
    expect(page.locator("article li").first).to_be_visible()
    page.keyboard.press("/")
    tab_to("[name=run]")
    page.keyboard.press("ArrowDown")
    expect(page.locator("article h4")).to_have_text(["system=oracle"] * 10)


@pytest.mark.parametrize(("scheme", "width"), [("light", 1100), ("dark", 1100), ("light", 320), ("dark", 390)])
def test_it_fits_the_screen_and_can_be_read(opened, memtrial, scheme, width):
    memtrial("run", "system=bm25", "dataset.conversations=2", f"out={'a_long_name_' * 5}").ok()
    page = opened(
        *marked_up_runs(memtrial), "a_long_name_" * 5, color_scheme=scheme, viewport={"width": width, "height": 800}
    )
    expect(page.locator("article")).to_have_count(10)
    page.evaluate("document.querySelectorAll('details').forEach((details) => details.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate(CLIPPED) == []
    assert page.evaluate(CONTRAST) >= 4.5
    assert (page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)") == (
        scheme == "light"
    )
    expect(page.locator("figure svg:visible")).to_have_count(9)  # four for each dataset, and the differences
    assert page.locator("#ranking text:visible").first.bounding_box()["height"] >= 11


def test_a_filtered_view_survives_a_reload_a_mail_and_back(opened, memtrial):
    page = opened(*marked_up_runs(memtrial))
    choose(page, category="<i>$x$")
    choose(page, run="reader")
    page.locator("[name=search]").press_sequentially("key2")
    page.click("article summary")
    expect(page).to_have_url(re.compile("open="))
    sent = page.context.browser.new_page(offline=True)
    sent.goto(page.url)
    page.reload()
    for view in (page, sent):
        shown(view, 2)
        assert [view.input_value(f"[name={name}]") for name in ("category", "run", "search")] == [
            "<i>$x$",
            "reader",
            "key2",
        ]
        expect(view.locator("article li")).to_be_in_viewport()
    page.go_back()  # the whole search is one step
    shown(page, 1, 2, 3)
    page.go_back()
    expect(page.locator("article").first.locator(".answer")).to_have_count(3)
    page.go_forward()
    expect(page.locator("article h4")).to_have_text(["reader"] * 3)


def test_each_question_has_a_link_of_its_own(opened, memtrial):
    page = opened(*marked_up_runs(memtrial))
    choose(page, run="weak", status="✗ Wrong")
    page.locator("article a").last.click()
    page.reload()
    shown(page, 2)
    expect(page.locator("article h3")).to_be_in_viewport()
    expect(page.locator(".answer")).to_have_count(3)
    page.go_back()
    shown(page, 1, 2)
    expect(page.locator("article a").last).to_be_in_viewport()
    for address, said in (("id=gone", "no question gone"), ("run=gone&page=99", "ignored: gone")):
        page.goto(f"{page.url.partition('#')[0]}#questions?{address}")
        expect(page.locator("#count")).to_contain_text(said)


def test_an_audit_example_shows_its_finding_and_back_returns_there(opened, memtrial, judged, provider):
    calls = Counter()

    def yes_no_yes(call):
        calls[call.prompt] += 1
        label = "WRONG" if calls[call.prompt] % 3 == 2 else "CORRECT"
        return json.dumps({"label": label}) if call.judging else normally(call)

    provider.script = yes_no_yes
    memtrial("run", *judged, "dataset.limit=4", "out=split").ok()
    memtrial("run", "system=oracle", "dataset.conversations=2", "out=best").ok()
    page = opened("best", "split")
    page.evaluate("document.querySelectorAll('#audit details').forEach((details) => details.open = true)")
    finding = page.locator("[data-run=split] li", has=page.locator(".example")).first
    finding.locator(".example").first.click()
    page.reload()
    expect(page.locator("#list .caveat")).to_contain_text(finding.locator(".finding").text_content())
    expect(page.locator("#list .caveat")).to_be_in_viewport()
    expect(page.locator("article h4")).to_have_text(["split", "best"])
    expect(page.locator(".verdict").first).to_have_text("✓ Correct")
    page.go_back()
    expect(finding).to_be_in_viewport()
    expect(finding).to_be_focused()
    for status in ("✓ Correct", "Split vote"):
        choose(page, run="split", status=status)
        expect(page.locator("#count")).to_have_text("4 of 28 questions.")


def test_any_two_runs_are_compared_and_the_choice_is_in_the_address(opened, memtrial):
    page = opened(*marked_up_runs(memtrial))
    choose(page, a="weak", b="strong")
    page.reload()
    expect(page.locator("#pair-result")).to_contain_text("strong is above weak by 66.67 points")
    page.click("#pair-result a")
    shown(page, 1, 2)
    page.go_back()
    expect(page.locator("#pair-result")).to_be_in_viewport()
    choose(page, b="weak")
    expect(page.locator("#pair-result")).to_have_text("Choose two different runs.")


def test_a_search_takes_quotes_and_spaces_and_says_why_it_finds_nothing(opened, memtrial):
    page = opened(*marked_up_runs(memtrial))
    for typed in ('"question 2"', "“Question 2”", "  key2 ", "'question 2'"):
        page.fill("[name=search]", "absent")
        expect(page.locator("#list")).to_contain_text("No question, gold or answer contains “absent”.")
        page.fill("[name=search]", typed)
        shown(page, 2)
    choose(page, category="plain")
    page.click("text=Clear Category")
    shown(page, 2)


def test_a_long_context_opens_at_its_evidence_and_a_class_filters(opened, memtrial):
    data = ["dataset.conversations=1", "dataset.sessions=60"]
    memtrial("run", "-m", *data, "system=full_context,none", "out=runs").ok()
    page = opened("runs")
    choose(page, run="system=full_context", status="✓ Correct")
    page.click("article summary")
    gold = page.locator(".gold").first.inner_text().removeprefix("Gold: ")
    expect(page.locator(".evidence mark").first).to_contain_text(gold)
    expect(page.locator(".evidence mark").first).to_be_visible()
    expect(page.locator(".gap").first).to_contain_text("left out")
    counts = json.loads(memtrial("diagnose", "runs/system=none", "--json").ok().out)["counts"]
    choose(page, run="system=none", status="Any status", cause="not_retrieved")
    expect(page.locator("#count")).to_contain_text(f"{counts['not_retrieved']} of 14 questions.")


def test_long_names_differ_early_in_a_select_and_datasets_keep_their_categories(opened, memtrial):
    memtrial("run", "dataset.conversations=1", "out=other").ok()
    names = [f"system=my_long_method_name,model=gpt-4.1-mini,system.top_k={k}" for k in (1, 3, 10, 30)]
    page = opened(*marked_up_runs(memtrial), "other", *(word for name in names for word in ("--label", name)))
    assert len({text[:24] for text in page.locator("[name=a] option").all_inner_texts()}) == 4
    expect(page.locator("[name=category] optgroup").first.locator("option")).to_have_text(["<i>$x$", "plain"])
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 700, "height": 1000})  # A4, less its margins
    expect(page.locator("#ranking table").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 700


def test_one_run_alone_offers_no_choice_of_runs(opened, memtrial):
    page = opened(marked_up_runs(memtrial)[0])
    choose(page, status="✗ Wrong")
    shown(page, 1, 2)
    expect(page.locator("#filters select:visible")).to_have_count(2)


def test_without_scripts_the_figures_still_show(opened, memtrial):
    page = opened(*marked_up_runs(memtrial), java_script_enabled=False)
    expect(page.locator("figure svg:visible")).to_have_count(5)
    assert page.evaluate(CLIPPED) == [], "short labels leave the least room"
    expect(page.locator("noscript p")).to_be_visible()
    expect(page.locator("#filters")).to_be_hidden()


@needs_mirror
def test_the_published_runs_disagree_where_their_verdicts_do(opened, memtrial, mirror):
    memtrial("reproduce", "locomo-full-context", "--out", "runs").ok()
    page, passed = opened("runs"), []
    for run in ("gpt-4.1-mini-cot", "gpt-4.1-mini-memos"):
        verdicts = [row["score"] for row in read_lines(f"runs/{run}/scores.jsonl")]
        passed.append([sum(verdicts[at : at + 3]) >= 2 for at in range(0, len(verdicts), 3)])
    choose(page, run="gpt-4.1-mini-cot", other="gpt-4.1-mini-memos")
    expect(page.locator("#count")).to_contain_text(f"{sum(a != b for a, b in zip(*passed, strict=True))} of 1,540")
    example = page.locator(".example").first
    example.click()
    expect(page.locator("article")).to_contain_text([example.inner_text()])
    expect(page.locator(".answer")).to_have_count(4)
    expect(page.locator(".correction")).to_contain_text("This gold is faulty")


@needs_mirror
def test_forty_runs_of_locomo_open(opened, memtrial, mirror):
    memtrial("run", "-m", "dataset=locomo", "system=bm25", "system.top_k=2,5,10,20", "out=four").ok()
    for copy in range(10):
        shutil.copytree("four", f"copy{copy}")
    page = opened(*(f"copy{copy}" for copy in range(10)))
    expect(page.locator("#count")).to_contain_text("1,540 of 1,540", timeout=30_000)
    page.fill("[name=search]", "id:locomo_3_qa1")
    expect(page.locator(".answer")).to_have_count(40)


def focused(page):
    return page.evaluate("document.activeElement.closest('section, header').id")


@pytest.mark.parametrize("width", [1100, 390])
def test_after_a_link_to_a_section_tab_goes_on_from_there(opened, memtrial, width):
    page = opened(*marked_up_runs(memtrial), viewport={"width": width, "height": 800})
    for link in page.locator("nav a").all():
        link.focus()
        page.keyboard.press("Enter")
        section = link.get_attribute("href").removeprefix("#").partition("?")[0]
        assert focused(page) == section
        page.keyboard.press("Tab")
        assert focused(page) == section
    page.click("#pair-result a")
    page.keyboard.press("Tab")
    expect(page.locator("[name=search]")).to_be_focused()


def test_a_long_answer_is_cut_between_lines_and_can_be_opened(opened, memtrial):
    page = opened(scored_run(memtrial, "a", [[1, 0]], said="Round and round. " * 400 + "The end."))
    text, button = page.locator(".answer .text").first, page.locator(".answer button").first
    lines = "text => text.getBoundingClientRect().height / parseFloat(getComputedStyle(text).lineHeight)"
    assert text.evaluate(lines) == pytest.approx(8, abs=0.02)
    expect(button).to_have_text("Show all 1,202 words")
    button.focus()
    page.keyboard.press("Enter")
    assert text.evaluate("text => text.scrollHeight == text.clientHeight") and text.evaluate(lines) > 20
    expect(button).to_have_attribute("aria-expanded", "true")
    page.keyboard.press("Enter")
    expect(button).to_be_in_viewport()


def test_a_mistyped_run_in_the_address_of_a_pair_is_an_error(opened, memtrial):
    page = opened(*marked_up_runs(memtrial))
    page.goto(f"{page.url.partition('#')[0]}#pair?a=weak&b=strnog")
    expect(page.locator("#pair-result")).to_have_text("This report has no run called “strnog”. Choose two above.")
    choose(page, b="strong")
    expect(page.locator("#pair-result")).to_contain_text("strong alone passed 2 questions, and weak alone 0.")
    expect(page.locator("#pair-result")).to_contain_text("knows=3) for strong, and custom (options.knows=1) for weak")


@pytest.mark.parametrize("width", [1100, 390])
def test_a_paid_sweep_with_trials_has_its_curves_and_dollars(opened, memtrial, paid, provider, width):
    draw = random.Random(0)
    provider.script = lambda call: call.prompt if draw.random() < 0.7 else "No idea"
    swept = ["system=bm25,recent", "context.max_memories=1,10", "trial=0,1"]
    memtrial("run", "-m", *paid, *swept, "concurrency=1", "out=runs").ok()
    page, frame = opened("runs", viewport={"width": width, "height": 800}), load_runs("runs")
    page.evaluate("document.querySelectorAll('.numbers').forEach((details) => details.open = true)")
    assert (page.evaluate(CLIPPED), page.evaluate("document.documentElement.scrollWidth") <= width) == ([], True)
    expect(page.locator("#sweeps text:visible", has_text="system=")).to_have_count(2)
    means = frame.groupby(["system", "context.max_memories"])["score"].mean()
    dollars = 1000 * frame.groupby(["system", "context.max_memories"])["dollars"].mean()
    assert frame.groupby("run")["score"].mean().nunique() > 4, "the trials differ"
    for (system, depth), mean in means.items():
        pooled = page.locator("#sweeps tbody tr", has_text=re.compile(rf"system={system}\s*{depth}\s*{100 * mean:.2f}"))
        expect(pooled.locator("td").last).to_have_text("2")
        priced = page.locator("#cost table").first.locator(
            "tr", has_text=f"system={system},context.max_memories={depth} (2"
        )
        assert float(priced.locator("td").last.inner_text()) == pytest.approx(
            dollars[system, depth], rel=0.02, abs=5e-4
        )
    assert dollars.min() > 0


def test_an_answer_shows_its_tool_calls(opened, memtrial, paid, provider):
    provider.script = play
    memtrial("run", *paid, "system=bm25", "searches=2", "dataset.limit=2", "out=a").ok()
    page, (call, *others) = opened("a"), read_lines("a/answers.jsonl")[0]["tool_calls"]
    returned = len(read_lines("a/contexts.jsonl")[0]["contexts"][call["context"]])
    page.locator(".calls summary").first.click()
    items = page.locator(".calls").first.locator("li")
    expect(items).to_have_count(1 + len(others))
    expect(items.first).to_contain_text(f"{call['tool']}{call['arguments']}Returned {returned} passage")
