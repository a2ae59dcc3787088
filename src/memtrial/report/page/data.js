// Reads the data that report/build.py and report/questions.py put into the page.

async function readData() {
  const { type, textContent } = byId("data");
  if (type === "application/json") return JSON.parse(textContent);
  const text = atob(textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const searchable = (text) => text.toLowerCase().replace(/[‘’]/g, "'").replace(/\s+/g, " ");

function unpackQuestions({ runs, fields, questions, titles, corrections, contexts, texts }) {
  const lowered = [];
  const named = (names, values) => Object.fromEntries(names.map((name, at) => [name, values[at]]));
  const cellOf = ({ answer, passed, context, calls, ...others }, run) => ({
    ...others,
    run: runs[run],
    calls: calls?.map((call) => named(fields.call, call)),
    answer: texts[answer],
    searched: answer === null ? "" : (lowered[answer] ??= searchable(texts[answer])),
    outcome: passed === null ? "failed" : passed ? "correct" : "wrong",
    context: context === null ? null : () => unpackContext(contexts[context], texts),
  });
  return questions.map((values) => named(fields.question, values)).map((question, place) => ({
    ...question,
    title: new Map(titles[question.dataset]).get(question.category) ?? question.category,
    correction: corrections[place],
    searched: [question.id, question.text, ...question.golds].map(searchable).join("\n"),
    cells: question.cells.map((cell, run) => cell && cellOf(named(fields.cell, cell), run)).filter(Boolean),
  }));
}

// An item is the number of a text, that number with the spans to mark, or minus the count of passages left out.
function unpackContext([sought, ...items], texts) {
  const pieces = [];
  let position = 0;
  for (const item of items) {
    const [number, ...marks] = [item].flat();
    if (number < 0) position -= number;
    else pieces.push({ position: ++position, text: texts[number], marks });
  }
  return { sought, pieces };
}
