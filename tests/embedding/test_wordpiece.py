"""The tokeniser, against the makers' own."""

import numpy as np
import pytest

from surecut.embedding.wordpiece import WordPiece

TEXTS = [
    "I can't top-up my card!!! (it's £1,000.50) see https://example.org/a_b?c=1",
    "Crème brûlée, naïve Ångström, İstanbul, STRASSE ß, ΟΔΟΣ, Việt Nam, e\u0301",
    "我的卡还没有到。カードが届きません 카드가 없어요 𠀀 बैंक कार्ड بطاقة บัตร",
    "tab\tnew\nline\r nul\0 soft\xadhyphen zero\u200bwidth no\xa0break \x1f\x85\u2028 \ufffd",
    "🙂 👍🏽",
    "a" * 100 + " " + "a" * 101,
    "unbelievably " * 400,
    "",
]
# Latin to Arabic, Devanagari, punctuation and symbols, kana, ideographs, Hangul and wide forms.
RANGES = [(0, 0x530), (0x621, 0x660), (0x901, 0x939), (0x2000, 0x2050), (0x3000, 0x3100)]
RANGES += [(0x4DB0, 0x4E40), (0xAC00, 0xAC40), (0xF900, 0xF910), (0xFF01, 0xFF60)]


def test_takes_the_longest_piece_first():
    pieces = ("[UNK]", "[CLS]", "[SEP]", "un", "unab", "##able", "##le", "!")
    tokeniser = WordPiece(pieces, lower_case=True, strip_accents=True)
    assert tokeniser.tokens(["UnÀble! unx"], 9) == [(1, 4, 6, 7, 0, 2)]
    assert tokeniser.tokens(["unable!"], 3) == [(1, 4, 2)]


@pytest.mark.slow
@pytest.mark.parametrize("lower_case", [True, False])
def test_agrees_with_tokenizers(minilm, lower_case):
    tokenizers = pytest.importorskip("tokenizers")
    from huggingface_hub import hf_hub_download

    editable = tokenizers.Tokenizer.from_file(hf_hub_download(minilm.name, "tokenizer.json"))
    editable.normalizer = tokenizers.normalizers.BertNormalizer(lowercase=lower_case)
    editable.padding, editable.truncation = None, tokenizers.Truncation(max_length=256)
    peer = editable.compile()
    rng = np.random.default_rng(0)
    letters = [chr(code) for low, high in RANGES for code in range(low, high)] + [*"eat "] * 300
    texts = TEXTS + [
        "".join(letters[at] for at in rng.integers(len(letters), size=12)) for _ in range(3000)
    ]
    ours = WordPiece(minilm.tokeniser.pieces, lower_case, lower_case).tokens(texts, 256)
    assert ours == [tuple(peer.encode(text).ids) for text in texts]
