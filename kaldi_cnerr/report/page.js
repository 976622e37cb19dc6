"use strict";
// The user's text enters the page through textContent alone.

const CONTEXT_SECONDS = 0.6;
const byId = (id) => document.getElementById(id);
const { utterances, slider, steps } = JSON.parse(byId("data").textContent);
const [transcript, threshold, tip, player] = ["transcript", "threshold", "tip", "player"].map(byId);
const words = [];
const wordOf = new Map();

function add(parent, tag, className = "", text = "") {
  const element = parent.appendChild(document.createElement(tag));
  if (className) element.className = className;
  element.textContent = text;
  return element;
}

// The transcript

function addWord(line, utterance, row) {
  const [text, step, confidence, posterior, deletion, start, end, rivals, wrong, gap] = row;
  const element = add(line, "span", `word${wrong ? " wrong" : ""}${gap ? " gap" : ""}`, `${text} `);
  element.tabIndex = words.length ? -1 : 0;
  element.style.setProperty("--doubt", (1 - confidence).toFixed(2));
  const word = { text, step, confidence, posterior, deletion, start, end, rivals, wrong };
  Object.assign(word, { element, utterance, index: words.length });
  words.push(word);
  wordOf.set(element, word);
}

function addUtterance(utterance) {
  const { id, speaker, doubt, reference, errors, cue } = utterance;
  const article = add(transcript, "article", cue ? "audible" : "");
  const heading = add(article, "div", "row note");
  add(heading, "h3", "", id);
  if (speaker && speaker !== id) add(heading, "span", "", `speaker ${speaker}`);
  add(heading, "span", "", `doubt ${doubt.toFixed(2)}`);
  if (reference !== null) add(heading, "span", "", `${errors} error${errors === 1 ? "" : "s"}`);
  else if (slider.judged.at(-1)) add(heading, "span", "", "no reference");
  if (cue) {
    const button = add(heading, "button", "", "Play");
    button.tabIndex = -1;
    button.onclick = () => play(utterance);
  }
  const line = add(article, "p", ...(utterance.words.length ? [] : ["note", "No words"]));
  line.dir = "auto";
  utterance.first = words.length;
  for (const row of utterance.words) addWord(line, utterance, row);
  utterance.stop = words.length;
  if (errors) add(add(article, "p", "reference note"), "bdi", "", reference);
}

// The threshold

const position = () => Math.round(threshold.value * steps);
const percent = (part, whole) => (whole ? `${((100 * part) / whole).toFixed(1)}%` : "n/a");
const grouped = (count) => count.toLocaleString("en");

function mark() {
  const step = position();
  for (const { element, utterance, index, step: own } of words) {
    const flagged = own <= step;
    const joins = (other) => other?.utterance === utterance && other.step <= step;
    element.classList.toggle("flagged", flagged);
    element.classList.toggle("opens", flagged && !joins(words[index - 1]));
    element.classList.toggle("closes", flagged && !joins(words[index + 1]));
  }
  const { flagged, judged, wrong } = slider;
  const total = flagged.at(-1);
  const counts = [
    `${grouped(flagged[step])} of all ${grouped(total)} words flagged (${percent(flagged[step], total)})`,
  ];
  if (judged.at(-1)) {
    counts.push(`precision ${percent(wrong[step], judged[step])}`);
    counts.push(`recall ${percent(wrong[step], wrong.at(-1))}`);
  }
  byId("level").textContent = (step / steps).toFixed(2);
  byId("counts").textContent = counts.join(" · ");
}

// Rivals

let described = null;

function addLine(className, label, value) {
  const line = add(tip, "div", className);
  add(line, "bdi", "", label);
  add(line, "span", "", typeof value === "number" ? value.toFixed(3) : value);
  return line;
}

function describe(word) {
  described?.element.removeAttribute("aria-describedby");
  described = word;
  tip.hidden = !word;
  if (!word) return;
  word.element.setAttribute("aria-describedby", "tip");
  tip.replaceChildren();
  addLine("head", word.text, word.wrong === undefined ? "" : word.wrong ? "wrong" : "right");
  addLine("", "Confidence", word.confidence);
  if (word.posterior !== null) addLine("", "Raw posterior", word.posterior);
  if (word.deletion) addLine("", "Words missing after", word.deletion);
  if (word.start !== null) addLine("", "Starts at", `${word.start.toFixed(2)} s`);
  if (word.utterance.hasRivals) addLine("head", "Rivals", word.rivals.length ? "" : "none");
  for (const [text, mass] of word.rivals) {
    addLine("rival", text ?? "(no word)", mass).style.setProperty("--mass", `${100 * mass}%`);
  }
  placeTip();
}

function placeTip() {
  if (!described) return;
  const box = described.element.getBoundingClientRect();
  const rightmost = document.documentElement.clientWidth - tip.offsetWidth - 8;
  const fitsBelow = box.bottom + tip.offsetHeight + 6 <= innerHeight;
  tip.style.left = `${Math.max(8, Math.min(box.left, rightmost))}px`;
  tip.style.top = `${fitsBelow ? box.bottom + 6 : box.top - tip.offsetHeight - 6}px`;
}

// Playback

let loadedClip = null;
let sounding = null;
let timer = null;

function load(clip) {
  if (clip === loadedClip) return;
  const { textContent, dataset } = byId(`clip-${clip}`);
  const text = atob(textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const earlier = player.src;
  player.src = URL.createObjectURL(new Blob([bytes], { type: dataset.type }));
  URL.revokeObjectURL(earlier);
  loadedClip = clip;
}

function stop() {
  clearInterval(timer);
  player.pause();
  sounding?.element.classList.remove("playing");
  byId("status").textContent = "";
}

// A word in its context. With no word, or no times, the whole utterance.
function play(utterance, word = null) {
  stop();
  if (!utterance.cue) {
    if (byId("clip-0")) byId("status").textContent = "This utterance has no audio.";
    return;
  }
  const [clip, offset, last] = utterance.cue;
  let [from, to] = [offset, last ?? Infinity];
  if (word && word.start !== null) {
    from = Math.max(from, offset + word.start - CONTEXT_SECONDS);
    to = Math.min(to, offset + word.end + CONTEXT_SECONDS);
  }
  load(clip);
  player.currentTime = from;
  sounding = word;
  word?.element.classList.add("playing");
  // The player's own timeupdate comes only four times a second.
  timer = setInterval(() => (player.currentTime >= to || player.ended) && stop(), 15);
  player.play().catch((fault) => {
    if (fault.name === "AbortError") return;
    stop();
    byId("status").textContent = "This browser cannot play that audio.";
  });
}

// The keyboard. One word at a time is a tab stop.

let tabStop = null;

function nextFlagged({ index }, direction) {
  const step = position();
  do index += direction;
  while (words[index] && words[index].step > step);
  return words[index];
}

const moveTo = (word) => word?.element.focus();
const forward = ({ element }) => (getComputedStyle(element).direction === "rtl" ? -1 : 1);
const KEYS = {
  arrowright: (word) => moveTo(words[word.index + forward(word)]),
  arrowleft: (word) => moveTo(words[word.index - forward(word)]),
  arrowdown: (word) => moveTo(words[word.utterance.stop]),
  arrowup: (word) => moveTo(words[words[word.utterance.first - 1]?.utterance.first]),
  home: (word) => moveTo(words[word.utterance.first]),
  end: (word) => moveTo(words[word.utterance.stop - 1]),
  n: (word) => moveTo(nextFlagged(word, 1)),
  p: (word) => moveTo(nextFlagged(word, -1)),
  u: (word) => play(word.utterance),
  enter: (word) => play(word.utterance, word),
  " ": (word) => play(word.utterance, word),
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const [key, word] = [event.key.toLowerCase(), wordOf.get(event.target)];
  if (key === "escape") {
    stop();
    describe(null);
  } else if (word && key in KEYS) {
    event.preventDefault();
    KEYS[key](word);
  } else if (key === "n") {
    moveTo(nextFlagged({ index: (tabStop?.index ?? 0) - 1 }, 1));
  }
});
transcript.addEventListener("focusin", ({ target }) => {
  if (!wordOf.has(target)) return;
  tabStop.element.tabIndex = -1;
  tabStop = wordOf.get(target);
  target.tabIndex = 0;
  describe(tabStop);
});
transcript.addEventListener("focusout", () => describe(null));
// Not mouseover or mouseleave, which fire when the keyboard scrolls the page under a still pointer.
document.addEventListener("mousemove", ({ target }) => {
  if (wordOf.get(target) !== described) describe(wordOf.get(target));
});
transcript.addEventListener("click", ({ target }) => {
  const word = wordOf.get(target);
  if (word) play(word.utterance, word);
});
addEventListener("scroll", placeTip, { passive: true });
threshold.addEventListener("input", mark);

utterances.forEach(addUtterance);
tabStop = words[0];
mark();
