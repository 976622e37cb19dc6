"""Speech and models for the tests that listen."""

import json
import os
import shutil
import string
from pathlib import Path

import pytest

TOKENS = ["<pad>", "<unk>", "|", "'", *string.ascii_uppercase]


def need(program):
    if not shutil.which(program):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not on PATH")


def write_tiny_ctc(folder, seed=0, masked=False):
    """A wav2vec2 with random weights and frames of 20 ms, which babbles short words."""
    import torch
    import transformers

    torch.manual_seed(seed)
    config = transformers.Wav2Vec2Config(
        vocab_size=len(TOKENS),
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=16,
        conv_dim=(8, 8),
        conv_stride=(20, 16),
        conv_kernel=(40, 19),
        num_conv_pos_embeddings=4,
        num_conv_pos_embedding_groups=2,
        feat_extract_norm="layer" if masked else "group",
    )
    network = transformers.Wav2Vec2ForCTC(config)
    with torch.no_grad():
        network.lm_head.weight.normal_()
        network.lm_head.bias[[0, 2]] = torch.tensor([8.0, 5.0])
    network.save_pretrained(folder)
    transformers.Wav2Vec2FeatureExtractor(return_attention_mask=masked).save_pretrained(folder)
    Path(folder, "vocab.json").write_text(json.dumps({t: i for i, t in enumerate(TOKENS)}))
    return Path(folder)


def write_decode(name, sentences, seconds):
    """A CTM whose words share each utterance evenly, all with one confidence."""
    lines = (
        f"{key} 1 {i * seconds[key] / len(words):.2f} {seconds[key] / len(words):.2f} {word} 0.8\n"
        for key, words in sentences.items()
        for i, word in enumerate(words)
    )
    Path(name).write_text("".join(lines))


def write_table(path, rows):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text("".join(f"{key} {value}\n" for key, value in rows.items()))
