#!/usr/bin/env bash
# Rebuild both papers' tables on the evaluation corpus, for docs/papers.md. Needs the 'syntax' extra.
set -euo pipefail

corpus=${1:?usage: $0 CORPUS_DIR [SPACY_PIPELINE]}
pipeline=${2:-en_core_web_sm}
easy=(--corpus "$corpus/exp/nnet/decode_libri_train" "$corpus/lang" "$corpus/data/libri_train")
hard=(--corpus "$corpus/exp/nnet/decode_cv_train" "$corpus/lang" "$corpus/data/cv_train")

echo "Allauzen, table 1"
kaldi-cnerr crossval "${easy[@]}" --preset 'allauzen-*' --labelling allauzen

echo "Béchet and Favre, tables 3 to 5 and figure 2"
kaldi-cnerr crossval "${easy[@]}" "${hard[@]}" --preset 'bechet-favre-*' --segments \
  --lm "$corpus/lm/tgfull.arpa.gz" --syntax "$pipeline"
