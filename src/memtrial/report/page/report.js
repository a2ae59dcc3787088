// Starts the page: the choice of a pair of runs, and the question browser.

// Sets up the choice of two runs, and returns the function that draws the current one.
function pairChooser({ runs, pairs, questions }) {
  const form = byId("pair");
  const { a, b } = form.elements;
  for (const select of [a, b]) offerRuns(select, runs);

  function draw() {
    const { params } = currentView();
    const names = [a, b].map((select, side) => params.get(select.name) ?? runs[pairs[0][side]]);
    [a.value, b.value] = names;
    const unknown = names.filter((name) => !runs.includes(name));
    if (unknown.length) {
      byId("pair-result").textContent = `This report has no run called “${unknown.join("” or “")}”. Choose two above.`;
      return;
    }
    const isChosen = (at) => runs[at] === a.value || runs[at] === b.value;
    const [, , summary] = pairs.find(([first, second]) => isChosen(first) && isChosen(second)) ?? [];
    const lack = a.value === b.value ? "Choose two different runs." : "These two runs share no scored question, or one is a race that stopped.";
    const address = `#questions?${new URLSearchParams({ run: a.value, other: b.value })}`;
    const link = summary && questions ? [" ", linkTo(address, "See the questions on which they disagree.")] : [];
    byId("pair-result").replaceChildren(...breakable(summary ?? lack), ...link);
  }

  form.addEventListener("input", () => {
    changeAddress(addressOf("pair", { a: a.value, b: b.value }), true);
    draw();
  });
  form.hidden = false;
  return draw;
}

function start(data) {
  const parts = [byId("pair") && pairChooser(data), data.questions && questionBrowser(data)].filter(Boolean);
  followAddress(() => {
    for (const draw of parts) draw();
    const { place, params } = currentView();
    const opened = place === "questions" && !params.has("id") && document.querySelector("article:has(.context[open])");
    return opened || byId(place);
  });
}

readData().then(start).catch((error) => {
  byId("failure").textContent = `The questions and pairs could not be read (${error}). Try a current browser.`;
  byId("failure").hidden = false;
});
