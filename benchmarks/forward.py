"""A CTC model's bare forward passes over whole recordings at its own rate.

python forward.py MODEL WAV_SCP
"""

import sys
from pathlib import Path

import soundfile
import torch
import transformers

name, wav_scp = sys.argv[1:]
extractor = transformers.AutoFeatureExtractor.from_pretrained(name)
network = transformers.AutoModelForCTC.from_pretrained(name).eval()
for line in Path(wav_scp).read_text().splitlines():
    samples, rate = soundfile.read(line.split()[1], dtype="float32")
    with torch.inference_mode():
        network(**extractor(samples, sampling_rate=rate, return_tensors="pt"))
