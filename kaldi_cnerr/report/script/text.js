// Users' text: into the page through textContent alone, and out of it byte for byte.
// A byte that is not UTF-8 is held as a lone surrogate, as it is in Python.

const STRAY_BYTE = /([\udc80-\udcff])/u;
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
const TAG = /^(<.*>|\[.*\])$/;

const byId = (id) => document.getElementById(id);
const legible = (text) => text.replace(/\p{Surrogate}/gu, "\ufffd");
const grouped = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (part, whole) => (whole ? `${((100 * part) / whole).toFixed(1)}%` : "n/a");
const wordsIn = (text) => (text ? text.split(" ") : []);

// Words with one space between them, and nothing that could break a line of a Kaldi table.
const tidy = (typed) =>
  typed.replaceAll("\ufeff", "").split(/[\p{Cc} \u2028\u2029]/u).filter(Boolean).join(" ");

function bytesOf(text) {
  const encoder = new TextEncoder();
  const encode = (piece, at) => (at % 2 ? [piece.charCodeAt(0) & 0xff] : [...encoder.encode(piece)]);
  return Uint8Array.from(text.split(STRAY_BYTE).flatMap(encode));
}

function percentEncoded(text) {
  const escape = (byte) => `%${byte.toString(16).toUpperCase().padStart(2, "0")}`;
  return text.replace(/[^\w.~-]+/gu, (run) => Array.from(bytesOf(run), escape).join(""));
}

// Above 0 if most words are written from right to left. Tags such as <unk> have no say.
function leaning(words) {
  const spoken = words.filter((word) => /\p{L}/u.test(word) && !TAG.test(word));
  return 2 * spoken.filter((word) => RIGHT_TO_LEFT.test(word)).length - spoken.length;
}

function add(parent, tag, className = "", text = "") {
  const element = parent.appendChild(document.createElement(tag));
  if (className) element.className = className;
  if (text) element.textContent = legible(text);
  return element;
}

function say(message) {
  byId("status").textContent = legible(message);
}
