// The box beside a word, with its figures, its rivals and the means to correct it.

const MARGIN = 6;
const HOVER_MILLISECONDS = 300;
const [box, typed] = [byId("box"), byId("typed")];
let described = null;
// Opened by a click or a key, and so not moved by the pointer.
let isPinned = false;
let hoverTimer = null;

function addChoice(key, text, mass) {
  const button = addControl(byId("rivals"), "button", key ? "rival" : "decoded", "", { choice: text });
  add(button, "kbd", "", String(key));
  add(button, "bdi", "", text || "(no word)");
  add(button, "span", "", mass?.toFixed(3));
  button.style.setProperty("--mass", `${100 * (mass ?? 0)}%`);
  button.onclick = () => choose(described, key);
}

function factsOf({ confidence, deletion, start, wrong }) {
  if (confidence === undefined) return "Words that the recogniser missed";
  const facts = [`Confidence ${confidence.toFixed(3)}`];
  if (wrong !== undefined) facts.push(wrong ? "wrong" : "right");
  if (start !== null) facts.push(`at ${start.toFixed(2)} s`);
  if (deletion >= 0.01) facts.push(`words missing after ${deletion.toFixed(2)}`);
  return facts.join(" · ");
}

function openBox(cell, pinned) {
  clearTimeout(hoverTimer);
  isPinned = pinned;
  if (cell === described) return;
  described?.element.removeAttribute("aria-describedby");
  described = cell;
  box.hidden = !cell;
  if (!cell) return;
  cell.element.setAttribute("aria-describedby", "facts rivals");
  byId("facts").textContent = factsOf(cell);
  byId("rivals").replaceChildren();
  if (cell.rivals) {
    addChoice(0, decodedAt(cell.utterance, cell.position), cell.posterior);
    cell.rivals.forEach(([text, mass], index) => addChoice(index + 1, text, mass));
  }
  byId("before").hidden = byId("after").hidden = !cell.rivals;
  refreshBox();
}

const closeBox = () => openBox(null, false);

function refreshBox() {
  if (!described) return;
  typed.value = described.text;
  for (const button of byId("rivals").children) {
    button.setAttribute("aria-pressed", button.choice === described.text);
  }
  placeBox();
}

// Below the word, or above if there is more room there. What does not fit scrolls.
function placeBox() {
  if (!described) return;
  const word = described.element.getBoundingClientRect();
  const top = Math.max(visualViewport.offsetTop, byId("bar").getBoundingClientRect().bottom);
  const bottom = visualViewport.offsetTop + visualViewport.height;
  const isInView = word.bottom > top && word.top < bottom;
  box.style.visibility = isInView || document.activeElement === typed ? "" : "hidden";
  const [above, below] = [word.top - top - 2 * MARGIN, bottom - word.bottom - 2 * MARGIN];
  const goesBelow = box.scrollHeight + 2 <= below || below >= above;
  box.style.maxHeight = `${goesBelow ? below : above}px`;
  const rightmost = document.documentElement.clientWidth - box.offsetWidth - MARGIN;
  box.style.left = `${Math.max(MARGIN, Math.min(word.left, rightmost))}px`;
  box.style.top = `${goesBelow ? word.bottom + MARGIN : word.top - box.offsetHeight - MARGIN}px`;
}

// Key 0 is the decoded word, and the rivals follow.
function choose(cell, key) {
  const text = key ? cell.rivals?.[key - 1]?.[0] : decodedAt(cell.utterance, cell.position);
  if (text !== undefined) correct(cell, text);
}

function correct(cell, text) {
  edit(cell, text);
  moveTo(cell);
}

function startTyping(cell) {
  moveTo(cell);
  typed.focus();
  typed.select();
}

function insertBeside(cell, side) {
  startTyping(cell.rivals ? gapAt(cell.utterance, cell.position + side) : cell);
}

function keepTyped() {
  if (described && typed.value !== described.text) edit(described, tidy(typed.value));
}

typed.addEventListener("blur", keepTyped);
typed.addEventListener("focus", () => (isPinned = true));
typed.addEventListener("keydown", (event) => {
  if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
  event.preventDefault();
  event.stopPropagation();
  if (event.key === "Escape") typed.value = described.text;
  keepTyped();
  moveTo(described);
});
// A browser may drop a pasted line break, which would join two words.
typed.addEventListener("paste", (event) => {
  event.preventDefault();
  const text = event.clipboardData.getData("text").replace(/[\r\n]+/g, " ");
  typed.setRangeText(text, typed.selectionStart, typed.selectionEnd, "end");
});
addEventListener("pagehide", keepTyped);

byId("delete").onclick = () => correct(described, "");
byId("before").onclick = () => insertBeside(described, -1);
byId("after").onclick = () => insertBeside(described, 1);
byId("close").onclick = closeBox;

// The box waits for the pointer to rest, so that it can cross other words on its way there.
document.addEventListener("pointermove", ({ target, pointerType }) => {
  clearTimeout(hoverTimer);
  if (isPinned || pointerType !== "mouse" || box.contains(target)) return;
  hoverTimer = setTimeout(() => openBox(cellAround(target) ?? null, false), HOVER_MILLISECONDS);
});
document.addEventListener("click", ({ target }) => {
  if (target.isConnected && !target.closest("#box, #stop, #undo, article .word")) closeBox();
});
addEventListener("scroll", placeBox, { passive: true });
visualViewport.addEventListener("resize", placeBox);
