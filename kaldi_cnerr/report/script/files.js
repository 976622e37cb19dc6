// Export a Kaldi text. Save the work to a file, and load it again.

const WORK_FORMAT = "kaldi-cnerr corrections 1";
const stem = legible(title).replace(/[^\p{L}\p{N}_-]+/gu, "_");

function download(name, parts) {
  const href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

// In the order of the ids' bytes, as Kaldi needs.
function exportText(name, chosen) {
  const sorted = [...chosen].sort((one, other) => one.ranks.id - other.ranks.id);
  download(name, sorted.map(({ id, sentence }) => bytesOf(sentence ? `${id} ${sentence}\n` : `${id}\n`)));
  const unfinished = chosen.filter(({ work }) => !work.done).length;
  const caution = unfinished ? `, ${grouped(unfinished)} not done: do not train on it` : "";
  say(`Exported ${counted(chosen.length, "utterance")} to ${name}${caution}.`);
}

function saveWork() {
  const work = utterances.filter(hasWork).map(({ id, work }) => ({ id, ...work }));
  download(`${stem}.work.json`, [JSON.stringify({ format: WORK_FORMAT, report, title, work })]);
  say(`Saved the work on ${counted(work.length, "utterance")}.`);
}

// All of a file's work, or an error that says why there is none.
function changesIn(text) {
  let saved = null;
  try {
    saved = JSON.parse(text);
  } catch {
    // Refused below, as any other file is.
  }
  if (saved?.format !== WORK_FORMAT || !Array.isArray(saved.work)) {
    throw new Error("it is not a file from “Save work”");
  }
  if (saved.report !== report) throw new Error(`it belongs to another report, of ${saved.title}`);
  return saved.work.map((work) => {
    const utterance = utteranceById.get(work?.id);
    if (!utterance || !isWork(work, utterance)) throw new Error("it is damaged");
    return [utterance, { done: work.done, edits: work.edits }];
  });
}

async function loadWork(file) {
  try {
    const changes = changesIn(await file.text());
    const differs = ([utterance, work]) => JSON.stringify(utterance.work) !== JSON.stringify(work);
    const replaced = changes.filter(differs).filter(([utterance]) => hasWork(utterance)).length;
    if (changes.length) commit(changes);
    filter();
    const caution = replaced ? ` It replaced yours on ${grouped(replaced)}; Undo brings that back.` : "";
    say(`Loaded the work on ${counted(changes.length, "utterance")}.${caution}`);
  } catch (fault) {
    say(`${file.name} was not loaded: ${fault.message}.`);
  }
}

byId("export-done").onclick = () => exportText(`${stem}.done.txt`, utterances.filter(({ work }) => work.done));
byId("export-all").onclick = () => exportText(`${stem}.all.txt`, utterances);
byId("save").onclick = saveWork;
byId("load").onclick = () => byId("file").click();
byId("file").onchange = async ({ target }) => {
  if (target.files.length) await loadWork(target.files[0]);
  target.value = "";
};
