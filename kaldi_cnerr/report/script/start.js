// Open the page.

const drawn = new DocumentFragment();
for (const utterance of utterances) addUtterance(drawn, utterance);
applyThreshold();
transcript.append(drawn);
restoreOrder();
showProgress();
if (location.hash) followLink();
