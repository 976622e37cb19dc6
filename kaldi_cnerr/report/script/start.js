// Open the page.

utterances.forEach(addUtterance);
applyThreshold();
restoreOrder();
showProgress();
if (location.hash) followLink();
