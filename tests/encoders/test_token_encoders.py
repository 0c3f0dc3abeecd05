import numpy as np
import sentencepiece
import transformers

from argscore.encoders import frozen
from argscore.encoders.config import EncoderConfig
from argscore.encoders.store import EncoderStore
from tests.support import SAMPLE


def test_an_encoder_with_only_a_sentencepiece_model_tokenizes_with_offsets(tmp_path):
    """DeBERTa-v3 is published so, and converting its tokenizer needs sentencepiece and protobuf."""
    pieces = {"pad_id": 0, "bos_id": 1, "eos_id": 2, "unk_id": 3, "vocab_size": 300, "user_defined_symbols": "[MASK]"}
    names = {"pad_piece": "[PAD]", "bos_piece": "[CLS]", "eos_piece": "[SEP]", "unk_piece": "[UNK]"}
    source, prefix = str(min((SAMPLE / "train").iterdir())), str(tmp_path / "spm")
    sentencepiece.SentencePieceTrainer.train(
        input=source, model_prefix=prefix, hard_vocab_limit=False, minloglevel=2, **pieces, **names
    )
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2, "num_hidden_layers": 1}
    transformers.DebertaV2Model(transformers.DebertaV2Config(vocab_size=300, **sizes)).save_pretrained(tmp_path)
    settings, store = EncoderConfig(encoder=str(tmp_path), window=32), EncoderStore(tmp_path)
    store.prepare(settings)
    encoder = store.frozen(settings)
    text = encoder.tokenize("one is so that the other", np.array([[0, 6], [10, 24]]))
    spans = [encoder.tokenizer.decode(text.tokens[text.spans == span]).strip() for span in (0, 1)]
    assert spans == ["one is", "that the other"]


def test_a_long_reading_shows_in_a_log(tmp_path, encoder, monkeypatch, caplog):
    monkeypatch.setattr("argscore.core.console.STATUS_SECONDS", 0)
    caplog.set_level("INFO", "argscore")
    settings, store = EncoderConfig(encoder=str(encoder), window=64), EncoderStore(tmp_path)
    store.prepare(settings)
    reader = store.frozen(settings)
    reader.read([reader.tokenize("school", np.array([[0, 6]]))])
    assert caplog.messages[-1].startswith("Reading essays: 1 of 1, ")


def test_processes_share_out_a_frozen_encoders_reading(tmp_path, encoder, monkeypatch):
    monkeypatch.setenv("ARGSCORE_CACHE", str(tmp_path / "cache"))
    settings = EncoderConfig(encoder=str(encoder), window=64)
    EncoderStore(tmp_path).prepare(settings)
    first, second = (EncoderStore(tmp_path).frozen(settings) for _ in range(2))
    texts = [first.tokenize("school " * words, np.array([[0, 6]])) for words in range(1, 6)]
    read, collate = [], frozen.Windows.collate

    def recording(windows, batch, counts):
        read.append([len(text.tokens) for text in batch])
        return collate(windows, batch, counts)

    def second_process(_):
        """It does its share while the first waits for it."""
        monkeypatch.setattr(frozen, "process_number", lambda: 1)
        monkeypatch.setattr(frozen, "gathered", lambda _: None)
        second.read(texts, training=True)

    monkeypatch.setattr(frozen.Windows, "collate", recording)
    monkeypatch.setattr(frozen, "process_count", lambda: 2)
    monkeypatch.setattr(frozen, "gathered", second_process)
    first.read(texts, training=True)
    assert read == [[1, 3, 5], [2, 4]]
    assert first.of(texts).equal(second.of(texts))
