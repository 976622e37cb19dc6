// Play an utterance, or a word in its context.

const CONTEXT_SECONDS = 0.6;
const player = byId("player");
let loadedClip = null;
let sounding = null;

function loadClip(clip) {
  if (clip === loadedClip) return;
  const text = atob(byId(`clip-${clip}`).textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const earlier = player.src;
  player.src = URL.createObjectURL(new Blob([bytes], { type: "audio/ogg" }));
  URL.revokeObjectURL(earlier);
  loadedClip = clip;
}

function showSounding(isOn) {
  sounding.cell?.element.classList.toggle("playing", isOn);
  sounding.utterance.playButton.textContent = isOn ? "Stop" : "Play";
  byId("stop").disabled = !isOn;
}

function stopAudio() {
  if (!sounding) return;
  clearInterval(sounding.timer);
  player.pause();
  showSounding(false);
  sounding = null;
}

// With no cell, or no times, the whole utterance.
function play(utterance, cell = null) {
  stopAudio();
  say(utterance.cue ? "" : "This utterance has no audio.");
  if (!utterance.cue) return;
  // The clips come last in the file, so that the transcript shows before they are read.
  if (!byId(`clip-${utterance.cue.clip}`)) return say("The audio is still loading.");
  const hasTimes = typeof cell?.start === "number";
  const end = hasTimes ? cell.end + CONTEXT_SECONDS : Infinity;
  loadClip(utterance.cue.clip);
  player.currentTime = hasTimes ? Math.max(0, cell.start - CONTEXT_SECONDS) : 0;
  // The player's own timeupdate comes only four times a second.
  const timer = setInterval(() => (player.currentTime >= end || player.ended) && stopAudio(), 15);
  sounding = { utterance, cell, timer };
  showSounding(true);
  player.play().catch((fault) => {
    if (fault.name === "AbortError") return;
    stopAudio();
    say("This browser cannot play the audio.");
  });
}

byId("stop").onclick = stopAudio;
