// The corrections: their state, their history, and their copy in the browser's storage.
//
// An utterance's work is {done, edits}. Edits are texts by position: word i is at 2i + 1, and the
// even positions are the gaps around the words. An empty text deletes a word.

const { report, title, utterances, slider, steps } = JSON.parse(byId("data").textContent);
const utteranceById = new Map(utterances.map((utterance) => [utterance.id, utterance]));
const NO_WORK = { done: false, edits: {} };
const [undoable, redoable] = [[], []];

const decodedAt = (utterance, position) => (position % 2 ? utterance.words[position >> 1][0] : "");
const textAt = (utterance, position) => utterance.work.edits[position] ?? decodedAt(utterance, position);
const hasWork = ({ work }) => work.done || Object.keys(work.edits).length > 0;
// All pages on a disk may share one storage. A key for each utterance lets two tabs work at once.
const storageKey = ({ id }) => `kaldi-cnerr ${report} ${JSON.stringify(id)}`;

function sentenceOf(utterance) {
  const positions = Array(2 * utterance.words.length + 1).keys();
  return Array.from(positions, (position) => textAt(utterance, position)).filter(Boolean).join(" ");
}

function isWork(work, utterance) {
  if (typeof work?.done !== "boolean" || work.edits?.constructor !== Object) return false;
  const isPosition = (key) => /^(0|[1-9]\d*)$/.test(key) && key <= 2 * utterance.words.length;
  const isText = (text, key) =>
    typeof text === "string" && (text === tidy(text) || isRival(utterance, key, text));
  return Object.entries(work.edits).every(([key, text]) => isPosition(key) && isText(text, key));
}

function isRival(utterance, position, text) {
  const rivals = position % 2 ? utterance.words[position >> 1][1] : [];
  return rivals.some(([rival]) => rival === text);
}

function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    byId("unkept").hidden = false;
  }
}

function storedWork(utterance) {
  const work = withStorage((storage) => JSON.parse(storage.getItem(storageKey(utterance))));
  return isWork(work, utterance) ? work : NO_WORK;
}

function store(utterance) {
  withStorage((storage) => {
    if (hasWork(utterance)) storage.setItem(storageKey(utterance), JSON.stringify(utterance.work));
    else storage.removeItem(storageKey(utterance));
  });
}

// Takes pairs of an utterance and its work, and returns the pairs that would put things back.
function replaceWork(changes) {
  const earlier = changes.map(([utterance]) => [utterance, utterance.work]);
  for (const [utterance, work] of changes) {
    utterance.work = work;
    store(utterance);
    drawWork(utterance);
  }
  return earlier;
}

function commit(changes) {
  undoable.push(replaceWork(changes));
  redoable.length = 0;
  say("");
  showProgress();
}

function edit({ utterance, position }, text) {
  if (text === textAt(utterance, position)) return;
  const edits = { ...utterance.work.edits, [position]: text };
  if (text === decodedAt(utterance, position)) delete edits[position];
  commit([[utterance, { ...utterance.work, edits }]]);
}

function toggleDone(utterance) {
  commit([[utterance, { ...utterance.work, done: !utterance.work.done }]]);
}

function retrace(from, to, verb) {
  if (!from.length) return;
  const changes = from.pop();
  to.push(replaceWork(changes));
  showProgress();
  say(`${verb} in ${changes.length === 1 ? changes[0][0].id : counted(changes.length, "utterance")}.`);
}

const undo = () => retrace(undoable, redoable, "Undone");
const redo = () => retrace(redoable, undoable, "Redone");

function showProgress() {
  const done = utterances.filter(({ work }) => work.done);
  const words = done.reduce((sum, { sentence }) => sum + wordsIn(sentence).length, 0);
  byId("progress").textContent = `${counted(words, "word")} done`;
  byId("export-done").textContent = `Export ${grouped(done.length)} done`;
  byId("export-done").disabled = !done.length;
  byId("undo").disabled = !undoable.length;
  refreshBox();
}

byId("undo").onclick = undo;
addEventListener("storage", ({ key }) => {
  const utterance = utterances.find((each) => storageKey(each) === key);
  if (!utterance) return;
  utterance.work = storedWork(utterance);
  // Undoing would now wipe out the other tab's work.
  undoable.length = redoable.length = 0;
  drawWork(utterance);
  showProgress();
});
