// Builds the elements of a question. Text from a run reaches the page only as text nodes, never as markup.

const MOST_MARKS = 200;
const HEADING = /^=== Session .* ===$/;
const LONGEST_SHOWN = { characters: 900, lines: 10 };
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

const linkTo = (href, text) => Object.assign(element("a", "", text), { href });
// Lets a name such as system=bm25,top_k=5 wrap after its signs, and not inside a word.
const breakable = (name) => name.split(/(?<=[,=_/])(?=\p{L})/u).flatMap((part) => [part, element("wbr")]);

function highlighted(text, terms) {
  if (!terms.length) return [text];
  const patternOf = (term) => term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/ /g, "\\s+").replace(/'/g, "['‘’]");
  const parts = text.split(new RegExp(`(${terms.map(patternOf).join("|")})`, "i"));
  return parts.length > 2 * MOST_MARKS ? [text] : parts.map((part, at) => (at % 2 ? element("mark", "", part) : part));
}

// Shows a text in `holder`. A long one is cut after some whole lines, above a button that opens it.
function textView(text, terms, holder = element("p", "text")) {
  holder.append(...highlighted(text, terms));
  if (text.length <= LONGEST_SHOWN.characters && text.split("\n").length <= LONGEST_SHOWN.lines) return holder;
  const button = Object.assign(element("button", "more"), { type: "button" });
  const box = element("div", "", holder, button);
  const show = (whole) => {
    box.className = whole ? "whole" : "clipped";
    button.textContent = whole ? "Show less" : `Show all ${counted(text.trim().split(/\s+/).length, "word")}`;
    button.setAttribute("aria-expanded", whole);
  };
  button.addEventListener("click", () => {
    show(box.className === "clipped");
    box.scrollIntoView({ block: box.className === "whole" ? "start" : "nearest" });
  });
  show(false);
  return box;
}

function passageView({ position, text, marks }) {
  const characters = [...text]; // the spans count characters, where a string counts UTF-16 units
  const slice = (start, end) => characters.slice(start, end).join("");
  const item = Object.assign(element("li", marks.length ? "evidence" : HEADING.test(text) && "heading"), { value: position });
  let done = 0;
  for (const [start, end] of marks) {
    if (end <= done) continue; // it lies inside the mark before
    item.append(slice(done, start), element("mark", "", slice(Math.max(done, start), end)));
    done = Math.max(done, end);
  }
  item.append(slice(done));
  return item;
}

function contextNote({ sought, pieces }, passages) {
  const marked = pieces.some((piece) => piece.marks.length);
  const found = {
    evidence: marked ? "The evidence is marked." : "No evidence turn is quoted in this context.",
    gold: `The evidence could not be located here, ${marked ? "so the gold is marked" : "nor the words of the gold"}.`,
  };
  const cut = pieces.length < passages ? ` ${pieces.length} passages are shown; contexts.jsonl has them all.` : "";
  return element("p", "note", found[sought] + cut);
}

function fillContext(fold, cell) {
  if (fold.querySelector("ol")) return;
  const context = cell.context();
  const list = Object.assign(element("ol", ""), { tabIndex: 0 });
  let next = 1;
  const skipTo = (position) => {
    if (position > next) list.append(element("li", "gap", `${counted(position - next, "passage")} left out`));
    next = position + 1;
  };
  for (const piece of context.pieces) {
    skipTo(piece.position);
    list.append(passageView(piece));
  }
  skipTo(cell.passages + 1);
  fold.append(contextNote(context, cell.passages), list);
}

// Scrolls a context's own list to its first mark, with some of what comes before.
function revealEvidence(fold) {
  const [list, mark] = [fold.querySelector("ol"), fold.querySelector("mark")];
  if (mark) list.scrollTop += mark.getBoundingClientRect().top - list.getBoundingClientRect().top - list.clientHeight / 3;
}

function contextView(cell, name, view) {
  const evidence = cell.recall === null ? "" : `, ${Math.round(100 * cell.recall)}% of the evidence`;
  const summary = element("summary", "", `Context: ${counted(cell.passages, "passage")}${evidence}`);
  const fold = element("details", "context", summary);
  fold.dataset.name = name;
  fold.open = view.open.includes(name);
  if (fold.open) fillContext(fold, cell);
  fold.addEventListener("toggle", () => {
    if (!fold.open) return;
    fillContext(fold, cell);
    revealEvidence(fold);
  });
  return fold;
}

function callsView(calls) {
  const callView = ({ tool, arguments: given, passages, error }) =>
    element("li", "", element("b", "", tool), textView(given, [], element("code", "text")),
      element("p", "note", error ? `Refused: ${error}` : passages !== null && `Returned ${counted(passages, "passage")}.`));
  const summary = element("summary", "", counted(calls.length, "tool call"));
  return element("details", "calls", summary, Object.assign(element("ol", "", ...calls.map(callView)), { tabIndex: 0 }));
}

function answerView(question, cell, view) {
  const marks = cell.verdicts.map((verdict) => ({ 1: "✓", 0: "✗", null: "?" })[verdict] ?? verdict.toFixed(2));
  const judged = cell.answer !== undefined && cell.verdicts.some((verdict, at) => at || (verdict > 0 && verdict < 1));
  const notes = [cell.status !== "ok" && cell.status, judged && `judge: ${marks.join(" ")}`, cell.cut_off && "cut off"];
  const cause = cell.cause !== "unknown" && cell.cause;
  return element(
    "div", `answer ${cell.outcome}`,
    element("h4", "", ...breakable(cell.run)),
    element("p", "", element("b", "verdict", OUTCOMES[cell.outcome]), " ",
      element("span", "note", notes.filter(Boolean).join(" · "))),
    cell.golds && element("p", "note", `This run's gold: ${cell.golds.join(" | ")}`),
    cell.answer?.trim() ? textView(cell.answer, view.terms) : element("p", "note", "No answer."),
    cause && element("p", "note", `${cause}: ${view.causes[cause]}.`),
    cell.calls && callsView(cell.calls),
    cell.context && !cell.passages && element("p", "note", "Nothing was retrieved."),
    cell.context && cell.passages && contextView(cell, `${question.key} ${cell.run}`, view),
  );
}

function questionView([question, cells], view) {
  const [corrected, source] = question.correction ?? [];
  const address = `#questions?${new URLSearchParams({ id: question.key })}`;
  const about = [view.datasets > 1 && question.dataset, question.title].filter(Boolean).join(" · ");
  const article = element(
    "article", "",
    element("p", "note", linkTo(address, question.id), ` · ${about}`),
    textView(question.text, view.terms, element("h3", "text")),
    textView(question.golds.join(" | "), view.terms, element("p", "text gold", element("b", "", "Gold: "))),
    source && element("p", "text correction", element("b", "", `This gold is faulty, according to ${source}. Corrected: `), corrected),
    element("div", "answers", ...cells.map((cell) => answerView(question, cell, view))),
  );
  return Object.assign(article, { tabIndex: -1 });
}

// Shortens long names for a select, which cuts off their ends. Words that all of them share go first.
function shortNames(names, room = 36) {
  const wordsOf = (name) => name.match(/[^,/]*[,/]|[^,/]+/g) ?? [];
  const shared = (word) => names.length > 1 && names.every((name) => wordsOf(name).includes(word));
  const short = names.map((name) => {
    if (name.length <= room) return name;
    const own = wordsOf(name).map((word) => (shared(word) ? "…" : word)).join("").replace(/…+/g, "…");
    return own.length <= room ? own : `${own.slice(0, room / 3)}…${own.slice(1 - (2 * room) / 3)}`;
  });
  // Where that leaves two alike, each starts just before the first character in which it differs from the other.
  return names.map((name, at) => {
    const twins = names.filter((_, other) => other !== at && short[other] === short[at]);
    const parts = twins.map((twin) => [...name].findIndex((character, index) => character !== [...twin][index]));
    return twins.length ? `…${[...name].slice(Math.max(0, Math.max(...parts) - room / 3)).join("")}` : short[at];
  });
}

function offerRuns(select, runs) {
  shortNames(runs).forEach((name, at) => select.add(Object.assign(new Option(name, runs[at]), { title: runs[at] })));
}
