"""The baseline for grading: all of RoBERTa-base reads each essay in fp32, a window at a time, and nothing is kept.

python benchmarks/plain_reading.py FOLDER
"""

import sys
from pathlib import Path

import torch
from transformers import AutoModel, AutoTokenizer

if __name__ == "__main__":
    torch.set_grad_enabled(False)
    encoder = AutoModel.from_pretrained("FacebookAI/roberta-base", add_pooling_layer=False)
    texts = [file.read_text("utf-8") for file in sorted(Path(sys.argv[1]).glob("*.txt"))]
    tokenizer = AutoTokenizer.from_pretrained(encoder.name_or_path)
    for tokens in tokenizer(texts, truncation=True, return_overflowing_tokens=True)["input_ids"]:
        encoder(torch.tensor(tokens)[None])
