// Move through the transcript, by key, click or tap. One cell at a time is a tab stop.

let current = null;
// Where N and P start: an utterance, and a position in it.
let place = null;

function setCurrent(cell) {
  const earlier = current;
  current = cell;
  if (cell) cell.element.tabIndex = 0;
  if (!earlier || earlier === cell) return;
  earlier.element.tabIndex = -1;
  dropIfBlank(earlier);
}

function moveTo(cell) {
  if (!cell) return;
  keepTyped();
  if (cell !== current) say("");
  getSelection().removeAllRanges();
  cell.element.tabIndex = 0;
  cell.element.focus();
  enter(cell);
}

function enter(cell) {
  setCurrent(cell);
  place = cell;
  openBox(cell, true);
  placeBox();
}

function restartIfUnlisted() {
  closeBox();
  if (place?.utterance.article.hidden) place = null;
  if (!place) setCurrent(listed.length ? cellsOf(listed[0])[0] : null);
}

// The browser's find leaves its match selected.
function selectedPlace() {
  const { isCollapsed, anchorNode } = getSelection();
  if (isCollapsed) return null;
  const element = anchorNode instanceof Element ? anchorNode : anchorNode.parentElement;
  const utterance = utteranceAround(element);
  return cellAround(element) ?? (utterance && { utterance, position: -1 });
}

function nextFlagged(direction) {
  const from = selectedPlace() ?? place ?? { utterance: listed[0], position: -1 };
  for (let at = listed.indexOf(from.utterance); listed[at]; at += direction) {
    const isAhead = ({ utterance, position }) =>
      utterance !== from.utterance || (position - from.position) * direction > 0;
    const cell = listed[at].decoded.filter(isFlagged).filter(isAhead).at(direction > 0 ? 0 : -1);
    if (cell) return moveTo(cell);
  }
  say(`No flagged word ${direction > 0 ? "after" : "before"} this.`);
}

function cellsBeside(utterance, direction) {
  const other = listed[listed.indexOf(utterance) + direction];
  return other ? cellsOf(other) : [];
}

function moveAlong(cell, direction) {
  const cells = cellsOf(cell.utterance);
  const beside = cells[cells.indexOf(cell) + direction];
  moveTo(beside ?? cellsBeside(cell.utterance, direction).at(direction > 0 ? 0 : -1));
}

function finish({ utterance }) {
  toggleDone(utterance);
  if (utterance.work.done) moveTo(cellsBeside(utterance, 1)[0]);
}

const rightward = ({ utterance }) => (utterance.direction === "rtl" ? -1 : 1);
const CELL_KEYS = {
  arrowright: (cell) => moveAlong(cell, rightward(cell)),
  arrowleft: (cell) => moveAlong(cell, -rightward(cell)),
  arrowdown: ({ utterance }) => moveTo(cellsBeside(utterance, 1)[0]),
  arrowup: ({ utterance }) => moveTo(cellsBeside(utterance, -1)[0]),
  home: ({ utterance }) => moveTo(cellsOf(utterance)[0]),
  end: ({ utterance }) => moveTo(cellsOf(utterance).at(-1)),
  enter: (cell) => play(cell.utterance, cell),
  " ": (cell) => play(cell.utterance, cell),
  e: startTyping,
  i: (cell, { shiftKey }) => insertBeside(cell, shiftKey ? -1 : 1),
  delete: (cell) => correct(cell, ""),
  backspace: (cell) => correct(cell, ""),
  d: finish,
};
const PAGE_KEYS = {
  n: () => nextFlagged(1),
  p: () => nextFlagged(-1),
  u: () => place && play(place.utterance),
  z: ({ shiftKey }) => (shiftKey ? redo() : undo()),
  "/": () => byId("search").focus(),
  escape: () => (sounding ? stopAudio() : closeBox()),
};

// A Latin letter counts wherever the layout puts it. In other scripts, the key's place counts.
function keyOf({ key, code, shiftKey }) {
  if (/^Digit\d$/.test(code) && !shiftKey) return code.at(-1);
  const isForeign = /^Key[A-Z]$/.test(code) && /[^ -~]|^(Dead|Process)$/.test(key);
  return (isForeign ? code.at(-1) : key).toLowerCase();
}

document.addEventListener("keydown", (event) => {
  const [key, cell] = [keyOf(event), cellOf.get(event.target)];
  if (event.target.matches("#typed, #search, select") && key !== "escape") return;
  if (event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z")) return;
  if (key in PAGE_KEYS) PAGE_KEYS[key](event);
  else if (cell && key in CELL_KEYS) CELL_KEYS[key](cell, event);
  else if (cell && /^\d$/.test(key)) choose(cell, Number(key));
  else return;
  if (key !== "escape") event.preventDefault();
});

transcript.addEventListener("focusin", ({ target }) => {
  if (!cellOf.has(target)) return;
  if (cellOf.get(target) !== current) say("");
  // A click opens the box itself, once the button is up.
  if (target.matches(":focus-visible")) enter(cellOf.get(target));
});
transcript.addEventListener("click", ({ target }) => {
  const [cell, utterance] = [cellAround(target), utteranceAround(target)];
  if (cell && getSelection().isCollapsed) {
    const wasPlaying = sounding?.cell === cell;
    moveTo(cell);
    if (utterance.cue && !wasPlaying) play(utterance, cell);
    else stopAudio();
  } else if (target.matches("button")) {
    getSelection().removeAllRanges();
    setCurrent(cellsOf(utterance)[0]);
    place = { utterance, position: -1 };
    if (target === utterance.doneButton) toggleDone(utterance);
    else if (sounding?.utterance === utterance) stopAudio();
    else play(utterance);
  }
});
