// Search, filters, order and links: which utterances are listed, and where.

const ORDERS = {
  doubt: (one, other) => one.ranks.doubt - other.ranks.doubt,
  time: (one, other) => one.ranks.time - other.ranks.time,
  random: (one, other) => one.ranks.random - other.ranks.random,
};
const FILTERS = {
  "only-flagged": ({ decoded }) => decoded.some(isFlagged),
  "only-unfinished": ({ work }) => !work.done,
  "only-audible": ({ cue }) => cue,
};
let ordered = utterances;
let listed = utterances;
let linkedSpeaker = null;
const hits = [];

const folded = (text) => legible(text).normalize("NFKC").toLowerCase();
const linkTo = (kind, name) => `#${kind}=${percentEncoded(name)}`;

// The cells that the phrase touches, in the utterance as it now reads.
function cellsMatching(utterance, phrase) {
  const sentence = ` ${folded(utterance.sentence)} `;
  if (!sentence.includes(phrase)) return [];
  const isMatched = new Uint8Array(sentence.length);
  for (let at = sentence.indexOf(phrase); at >= 0; at = sentence.indexOf(phrase, at + 1)) {
    isMatched.fill(1, at, at + phrase.length);
  }
  let end = 0;
  return cellsOf(utterance).filter(({ text }) => {
    if (!text) return false;
    const start = end + 1;
    end = start + folded(text).length;
    return isMatched.subarray(start, end).includes(1);
  });
}

function matches(utterance, phrase) {
  const cells = cellsMatching(utterance, phrase);
  hits.push(...cells);
  const names = [utterance.id, utterance.speaker];
  return cells.length > 0 || names.some((name) => ` ${folded(name)} `.includes(phrase));
}

// Not run after an edit, so that an utterance does not vanish while it is being corrected.
function filter() {
  // In quotes, only whole words match.
  const phrase = folded(tidy(byId("search").value)).replace(/^["“](.+)["”]$/, " $1 ");
  const tests = Object.entries(FILTERS).filter(([id]) => byId(id).checked).map(([, test]) => test);
  if (linkedSpeaker !== null) tests.push(({ speaker }) => speaker === linkedSpeaker);
  if (phrase) tests.push((utterance) => matches(utterance, phrase));
  for (const { element } of hits.splice(0)) element.classList.remove("hit");
  for (const utterance of ordered) utterance.article.hidden = !tests.every((test) => test(utterance));
  for (const { element } of hits) element.classList.add("hit");
  listed = ordered.filter(({ article }) => !article.hidden);
  const count = `${grouped(listed.length)} of ${counted(ordered.length, "utterance")}`;
  byId("listed").textContent = tests.length ? count : "";
  byId("nothing").hidden = listed.length > 0;
  byId("speaker").hidden = linkedSpeaker === null;
  byId("speaker").textContent = `Speaker ${legible(linkedSpeaker ?? "")} ×`;
  // Hiding what is done skips nothing.
  byId("narrowed").hidden = tests.every((test) => test === FILTERS["only-unfinished"]);
  restartIfUnlisted();
}

function applyOrder() {
  const order = byId("order").value;
  ordered = [...utterances].sort(ORDERS[order]);
  if (ordered.some(({ article }, index) => transcript.children[index] !== article)) {
    for (const { article } of ordered) transcript.append(article);
    place = null;
  }
  byId("at-random").hidden = order !== "random";
  byId("not-random").hidden = order === "random";
  filter();
}

function followLink() {
  const link = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B"));
  const kind = ["utterance", "speaker"].find((each) => link.has(each));
  const nameOf = ({ id, speaker }) => (kind === "speaker" ? speaker : id);
  const found =
    kind &&
    (utterances.find((each) => linkTo(kind, nameOf(each)) === location.hash) ??
      utterances.find((each) => nameOf(each) === link.get(kind)));
  linkedSpeaker = found && kind === "speaker" ? found.speaker : null;
  if (found && (kind === "speaker" || found.article.hidden)) {
    byId("search").value = "";
    for (const id in FILTERS) byId(id).checked = false;
  }
  filter();
  if (found && kind === "speaker") byId("tools").scrollIntoView();
  else if (found) {
    found.article.scrollIntoView({ block: "center" });
    moveTo(cellsOf(found)[0]);
  } else if (kind) say(`This page has no ${kind} ${link.get(kind)}.`);
}

for (const id of ["search", ...Object.keys(FILTERS)]) byId(id).addEventListener("input", filter);
byId("order").addEventListener("change", () => {
  withStorage((storage) => storage.setItem(`kaldi-cnerr ${report} order`, byId("order").value));
  applyOrder();
});
addEventListener("hashchange", followLink);

function restoreOrder() {
  const order = withStorage((storage) => storage.getItem(`kaldi-cnerr ${report} order`));
  if (Object.hasOwn(ORDERS, order)) byId("order").value = order;
  applyOrder();
}
