import io

from surecut.rulefile import Archive, HashedTexts, hiding_order

NAMES = [f"person{n:02}@example.org" for n in range(50)]


def test_saved_hashes_recognise_their_texts_and_no_others():
    saved = HashedTexts.of(NAMES).pack().to_bytes()
    loaded = HashedTexts.unpack(Archive.unpack(io.BytesIO(saved), "saved"))
    assert loaded.positions([*NAMES, "stranger", ""]).tolist() == [*range(50), -1, -1]
    assert saved == HashedTexts.of(NAMES).pack().to_bytes()


def test_two_lists_cannot_be_matched_by_their_hashes():
    assert not set(HashedTexts.of(NAMES).hashes) & set(HashedTexts.of(NAMES[1:]).hashes)


def test_hiding_order_tells_nothing_that_the_hashes_do_not():
    hidden = hiding_order(NAMES)
    assert sorted(hidden) == NAMES != hidden
    hashes = HashedTexts.of(hidden).hashes.tolist()
    assert hashes == sorted(hashes)
