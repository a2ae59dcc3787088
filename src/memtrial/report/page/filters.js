// Decides which questions a view shows. A choice has one value for each of FILTERS, which may be empty.

const FILTERS = {
  search: "the search", run: "Run", other: "Disagrees with", dataset: "Dataset", category: "Category",
  status: "Status", cause: "Diagnosis",
};
const ANY_OTHER = "*";
const OUTCOMES = { correct: "✓ Correct", wrong: "✗ Wrong", failed: "! No score" };

// The statuses that an answer is found under, each with its name. Its outcome follows the audit's rule for a pass.
function statusesOf({ outcome, status, verdicts, cut_off: cutOff }) {
  const scored = outcome !== "failed";
  return [
    [outcome, OUTCOMES[outcome]],
    !scored && [`failed:${status}`, `${OUTCOMES.failed}: ${status}`],
    scored && new Set(verdicts).size > 1 && ["split", "Split vote"],
    scored && verdicts.some((verdict) => verdict > 0 && verdict < 1) && ["partial", "Partial credit"],
    cutOff && ["cut-off", "Cut off"],
  ].filter(Boolean);
}

// Splits a search into words, and phrases in quotes.
function termsOf(search) {
  const typed = searchable(search).trim().replace(/^'(.+)'$/, '"$1"');
  const terms = [...typed.matchAll(/["“”„]([^"“”„]*)["“”„]?|[^\s"“”„]+/g)];
  return terms.map(([word, phrase]) => (phrase ?? word).trim()).filter(Boolean);
}

const idIn = (search) => search.match(/^\s*["“]?id:\s*["“]?(.*?)["”]?\s*$/i)?.[1];
const disagree = (a, b) => a.outcome !== b.outcome && a.outcome !== "failed" && b.outcome !== "failed";

// Returns the questions that pass the filters, each with the answers to show.
function filtered(questions, { search, run, other, dataset, category, status, cause }) {
  const id = idIn(search);
  const terms = id === undefined ? termsOf(search) : [];
  const fits = (cell) =>
    (!cause || cell.cause === cause) && (!status || statusesOf(cell).some(([value]) => value === status));
  const found = [];
  for (const question of questions) {
    if ((id && question.id !== id) || (dataset && question.dataset !== dataset)) continue;
    if (category && question.category !== category) continue;
    const pick = (label) => question.cells.filter((cell) => !label || label === ANY_OTHER || cell.run === label);
    const [own, others] = [pick(run), other ? pick(other) : []];
    if (!own.some((a) => fits(a) && (!other || others.some((b) => disagree(a, b))))) continue;
    const cells = [...new Set([...own, ...others])];
    const holds = (term) => question.searched.includes(term) || cells.some((cell) => cell.searched.includes(term));
    if (terms.every(holds)) found.push([question, cells]);
  }
  return found;
}

// Says why nothing was found, and lists the filters whose removal alone would find something.
function whyEmpty(questions, choice) {
  const none = Object.fromEntries(Object.keys(FILTERS).map((name) => [name, ""]));
  const finds = (changes) => filtered(questions, changes).length;
  const id = idIn(choice.search);
  const absent = termsOf(id ? "" : choice.search).filter((term) => !finds({ ...none, search: `"${term}"` }));
  let reason = "No question passes all of these filters at once.";
  if (id && !finds({ ...none, search: choice.search })) reason = `No question has the id ${id}.`;
  else if (absent.length) reason = `No question, gold or answer contains “${absent.join("” or “")}”.`;
  else if (choice.run && choice.run === choice.other) reason = "A run never disagrees with itself.";
  const ways = Object.keys(FILTERS).filter((name) => choice[name]).map((name) => [name, finds({ ...choice, [name]: "" })]);
  return { reason, ways: ways.filter(([, count]) => count) };
}
