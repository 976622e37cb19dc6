// The slider: the words that it flags, their counts, and its place on each plot.

const threshold = byId("threshold");
let flaggingStep = 0;
const isFlagged = (cell) => cell?.step <= flaggingStep;

function markSegments({ decoded }) {
  decoded.forEach((cell, index) => {
    const flagged = isFlagged(cell);
    if (!flagged && !cell.wasFlagged) return;
    cell.wasFlagged = flagged;
    cell.element.classList.toggle("flagged", flagged);
    cell.element.classList.toggle("opens", flagged && !isFlagged(decoded[index - 1]));
    cell.element.classList.toggle("closes", flagged && !isFlagged(decoded[index + 1]));
  });
}

function markPlots() {
  const [flagged, all] = [slider.judged[flaggingStep], slider.judged.at(-1)];
  const [found, wrong] = [slider.wrong[flaggingStep], slider.wrong.at(-1)];
  const places = {
    reliability: [flaggingStep / steps, 0],
    precision: [found / wrong, found / flagged],
    misses: [(flagged - found) / (all - wrong), 1 - found / wrong],
    review: [flagged / all, found / wrong],
  };
  for (const marker of document.querySelectorAll(".marker")) {
    const [x, y] = places[marker.dataset.plot];
    marker.hidden = Number.isNaN(x + y);
    Object.assign(marker.style, { left: `${100 * x}%`, bottom: `${100 * y}%` });
  }
}

function showCounts() {
  const { flagged, judged, wrong } = slider;
  const [own, total] = [flagged[flaggingStep], flagged.at(-1)];
  const counts = [`${grouped(own)} of all ${counted(total, "word")} flagged (${percent(own, total)})`];
  if (judged.at(-1)) {
    counts.push(`precision ${percent(wrong[flaggingStep], judged[flaggingStep])}`);
    counts.push(`recall ${percent(wrong[flaggingStep], wrong.at(-1))}`);
  }
  byId("level").textContent = (flaggingStep / steps).toFixed(2);
  byId("counts").textContent = counts.join(" · ");
}

function applyThreshold() {
  flaggingStep = Math.round(threshold.value * steps);
  utterances.forEach(markSegments);
  markPlots();
  showCounts();
}

threshold.addEventListener("input", () => {
  applyThreshold();
  if (byId("only-flagged").checked) filter();
});
