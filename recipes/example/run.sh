#!/usr/bin/env bash
# A worked recipe: add confidences to the example's finished decodes, in a new directory.
# It uses Kaldi's utils/ if KALDI_ROOT is set, and two small stand-ins if not. Stage 3 needs sclite.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
mkdir "${1:?usage: $0 NEW_DIR}"
cd "$1"

# What a recipe has once it has decoded: data/, lang/, exp/, utils/ and path.sh.
cp -R "$here"/../../kaldi_cnerr/data/example/{data,lang,exp} .
utils=$here/utils
[ -z "${KALDI_ROOT:-}" ] || utils=$KALDI_ROOT/egs/wsj/s5/utils
ln -s "$utils" utils
# shellcheck disable=SC2016
echo 'export PATH=$PWD/utils:$PATH LC_ALL=C' > path.sh

kaldi-cnerr install-steps .

echo "1. Train on a decode of speech that the recogniser has not seen."
local/cnerr/train_calibration.sh --cmd run.pl --lmwt 10 data/train lang exp/decode_train exp/cal

echo "2. Give the test set confidences, and compare them with the plain posteriors."
local/cnerr/apply_calibration.sh --cmd run.pl data/test lang exp/decode_test exp/cal exp/cal_test
kaldi-cnerr score exp/cal_test/ctm exp/cal_test/ctm_calibrated --data data/test

echo "3. Score with NIST's sclite."
local/cnerr/score_sclite.sh --cmd run.pl --model exp/cal data/test lang exp/decode_test
