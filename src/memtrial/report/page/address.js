// The view lives in the address, as #place?name=value&…, so that a link, a reload and Back all give the same one.
// What only this reader needs, the scroll position and the open folds, lives in the entry of the history.

const byId = (id) => document.getElementById(id);
const folds = [...document.querySelectorAll("details")];

function currentView() {
  const [place, ...query] = location.hash.slice(1).split("?");
  return { place, params: new URLSearchParams(query.join("?")) };
}

// Returns the current address at `place`, with some parameters changed. An empty value removes one.
function addressOf(place, changes = {}) {
  const { params } = currentView();
  for (const [name, value] of Object.entries(changes)) {
    params.delete(name);
    for (const each of [value].flat()) if (each) params.append(name, each);
  }
  return `#${place}${String(params) && `?${params}`}`;
}

function remember(address = location.href) {
  history.replaceState({ top: scrollY, open: folds.map((fold) => fold.open) }, "", address);
}

// Changes the address and leaves the page where it is. With `step`, Back returns to the view before.
function changeAddress(address, step) {
  if (step) {
    remember();
    history.pushState(null, "", address);
  }
  remember(address);
}

function restoreFolds() {
  history.state?.open.forEach((open, at) => folds[at] && (folds[at].open = open));
}

// Scrolls to where the reader was in this view or, on a first visit, to `target`.
function arriveAt(target) {
  for (let fold = target?.closest("details"); fold && !history.state; fold = fold.parentElement.closest("details")) {
    fold.open = true;
  }
  if (history.state) scrollTo(0, history.state.top);
  else if (target) target.scrollIntoView();
  if (target) Object.assign(target, { tabIndex: -1 }).focus({ preventScroll: true }); // so that Tab goes on from there
  remember();
}

// Calls `draw` for the first view and each later one. It returns the element that the view is about.
function followAddress(draw) {
  const show = () => {
    restoreFolds();
    arriveAt(draw());
  };
  let timer;
  history.scrollRestoration = "manual";
  addEventListener("popstate", () => {
    clearTimeout(timer);
    show();
  });
  addEventListener("scroll", () => {
    clearTimeout(timer);
    timer = setTimeout(remember, 200); // browsers limit how often the history may change
  });
  for (const fold of folds) fold.addEventListener("toggle", () => dispatchEvent(new Event("scroll")));
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#']");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const finding = link.closest("li[id]");
    remember(finding ? addressOf(finding.id) : location.href);
    history.pushState(null, "", link.closest("nav") ? addressOf(link.hash.slice(1)) : link.hash);
    show();
  });
  show();
}
