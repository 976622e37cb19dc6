#!/usr/bin/env bash
# Train the model that `apply` uses when it is given none. docs/models.md describes the corpus.
set -euo pipefail

corpus=${1:?usage: $0 CORPUS_DIR}
target=$(dirname "$0")/../../kaldi_cnerr/data/built-in
bare=$(mktemp -d)
trap 'rm -r "$bare"' EXIT
cp "$corpus/lang/words.txt" "$bare"

train() {
  local pooled=()
  for decode in "$corpus"/exp/*/decode_*_train; do
    pooled+=(--corpus "$decode" "$2" "$corpus/data/${decode##*/decode_}")
  done
  kaldi-cnerr train "${pooled[@]}" --preset portable -o "$target/$1.model"
}
train aligned "$corpus/lang"
train lattice "$bare"
