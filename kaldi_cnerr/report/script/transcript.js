// Draw the utterances. A cell is a decoded word, or a gap where words are inserted.

const transcript = byId("transcript");
const cellOf = new WeakMap();
const utteranceOf = new WeakMap();
const decodedWords = ({ words }) => words.map(([text]) => text);
const hasRightToLeft = (words) => RIGHT_TO_LEFT.test(words.join(""));
const allWords = utterances.flatMap(decodedWords);
const isPageRightToLeft = hasRightToLeft(allWords) && leaning(allWords) > 0;

function directionOf(words) {
  if (!hasRightToLeft(words)) return words.length || !isPageRightToLeft ? "ltr" : "rtl";
  return isPageRightToLeft || leaning(words) >= 0 ? "rtl" : "ltr";
}

// Words are inline, with real spaces, so that the browser's find matches a phrase.
// Where directions mix, each word is isolated, so that all stay in spoken order.
function writeWords(element, text, isMixed) {
  element.textContent = isMixed ? "" : `${legible(text)} `;
  if (!isMixed) return;
  for (const word of wordsIn(text)) {
    add(element, "bdi", "", word);
    element.append(" ");
  }
}

function drawCell(cell) {
  const { utterance, position, element } = cell;
  const [text, decoded] = [textAt(utterance, position), decodedAt(utterance, position)];
  if (text === cell.text) return;
  const isNew = cell.text === null;
  cell.text = text;
  const shown = text || decoded || (utterance.words.length ? "…" : "No words");
  writeWords(element, shown, utterance.direction === "rtl" || RIGHT_TO_LEFT.test(shown));
  // Most words end here, which opens a long page sooner.
  if (isNew && text && text === decoded) return;
  element.classList.toggle("changed", text !== decoded && text !== "");
  element.classList.toggle("deleted", text !== decoded && text === "");
  element.classList.toggle("blank", !text && !decoded);
}

function addCell(utterance, position, className, facts = {}) {
  const element = add(utterance.line, "span", className);
  const cell = { utterance, position, element, text: null, ...facts };
  utterance.cells.set(position, cell);
  cellOf.set(element, cell);
  drawCell(cell);
  return cell;
}

function addWord(utterance, row, index) {
  const [, rivals, step, confidence, posterior, deletion, start, end, wrong, gap] = row;
  const facts = { rivals, step, confidence, posterior, deletion, start, end, wrong };
  const className = `word${wrong ? " wrong" : ""}${gap ? " gap" : ""}`;
  const cell = addCell(utterance, 2 * index + 1, className, facts);
  if (confidence < 0.995) cell.element.style.setProperty("--doubt", (1 - confidence).toFixed(2));
  return cell;
}

function gapAt(utterance, position) {
  if (!utterance.cells.has(position)) {
    const { element } = addCell(utterance, position, "word");
    utterance.cells.get(position + 1)?.element.before(element);
  }
  return utterance.cells.get(position);
}

// An utterance with no words keeps its one gap, to type in.
function dropIfBlank({ utterance, position, element, text }) {
  if (position % 2 || text || !utterance.words.length) return;
  utterance.cells.delete(position);
  element.remove();
}

function drawWork(utterance) {
  const { work, cells, article, doneButton } = utterance;
  for (const position of Object.keys(work.edits)) gapAt(utterance, Number(position));
  for (const cell of cells.values()) {
    drawCell(cell);
    if (cell !== current) dropIfBlank(cell);
  }
  utterance.sentence = sentenceOf(utterance);
  article.classList.toggle("done", work.done);
  doneButton.setAttribute("aria-pressed", work.done);
}

// The keys do what these do, so that the transcript stays one tab stop.
function addControl(parent, tag, className, text, properties) {
  return Object.assign(add(parent, tag, className, text), { tabIndex: -1 }, properties);
}

function addHeading(utterance) {
  const { id, speaker, doubt, reference, errors, cue, article } = utterance;
  const heading = add(article, "div", "row note");
  addControl(add(heading, "h3"), "a", "", id, { href: linkTo("utterance", id) });
  if (speaker && speaker !== id) {
    addControl(heading, "a", "speaker", `speaker ${speaker}`, { href: linkTo("speaker", speaker) });
  }
  add(heading, "span", "", `doubt ${doubt.toFixed(2)}`);
  if (reference !== null) add(heading, "span", "", counted(errors, "error"));
  else if (byId("wer")) add(heading, "span", "", "no reference");
  const buttons = add(heading, "span", "buttons");
  if (cue) utterance.playButton = addControl(buttons, "button", "play", "Play");
  utterance.doneButton = addControl(buttons, "button", "finish", "Done");
}

function addUtterance(parent, utterance) {
  const { cue, words, reference, errors, lacksStart } = utterance;
  const article = add(parent, "article", cue ? "audible" : "");
  utteranceOf.set(article, utterance);
  Object.assign(utterance, { article, cells: new Map(), work: storedWork(utterance) });
  addHeading(utterance);
  utterance.line = add(article, "p", lacksStart ? "line lacks-start" : "line");
  utterance.line.dir = utterance.direction = directionOf(decodedWords(utterance));
  utterance.decoded = words.map((row, index) => addWord(utterance, row, index));
  if (!words.length) gapAt(utterance, 0);
  drawWork(utterance);
  if (!errors) return;
  const line = add(article, "p", "reference note");
  line.dir = directionOf(wordsIn(reference));
  writeWords(line, reference, RIGHT_TO_LEFT.test(reference));
}

const cellsOf = ({ line }) => Array.from(line.children, (element) => cellOf.get(element));
const cellAround = (element) => cellOf.get(element.closest?.(".word"));
const utteranceAround = (element) => utteranceOf.get(element.closest?.("article"));
