import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssgdb_speech.terms import LONGEST_TERM, count


def terms(text):
    return set(count(text.split()))


@pytest.mark.parametrize(
    ("spoken", "typed"),
    [
        ("CAFÉ!", "cafe"),
        ("Straße", "STRASSE"),
        ("İstanbul'da", "istanbul"),
        ("Łódź", "lodz"),
        ("Don’t", "dont"),
        ("the robot's hands", "robots hand"),
        ("l'homme", "homme"),
        ("head-snarlers", "snarler"),
        ("Ёлка", "елка"),
        ("ΟΔΌΣ", "οδος"),
        ("مُحَمَّد", "محمد"),
        ("שָׁלוֹם", "שלום"),
        ("ＮＨＫニュース", "nhk"),
        ("soft\N{SOFT HYPHEN}ware", "software"),
        ("我们今天去北京看长城。", "北京"),
        ("黒い猫が好き", "猫"),
        ("ｶﾞﾗｽの家", "ガラス"),
        ("ผมชอบกินข้าวผัด", "ข้าว"),
        ("서울에서 왔어요", "서울"),
    ],
)
def test_words_are_found_as_people_type_them(spoken, typed):
    assert terms(typed) and terms(typed) <= terms(spoken)


@pytest.mark.parametrize(
    ("one", "other"), [("काम", "कम"), ("мой", "мои"), ("がき", "かき"), ("ข้าว", "ขาว"), ("京東", "東京")]
)
def test_marks_and_order_that_make_another_word_are_kept(one, other):
    assert not terms(one) <= terms(other)


def test_a_word_with_vowel_signs_is_one_term():
    assert count(["नमस्ते", "दुनिया।"]) == {"नमस्ते": 1, "दुनिया": 1}


@pytest.mark.parametrize("text", ["去北京看", "กินข้าว"])
def test_it_does_not_matter_where_a_recogniser_cut_unspaced_text(text):
    assert count(list(text)) == count([text])


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text())
def test_any_text_gives_short_plain_terms_in_either_normal_form(text):
    found = count([text])
    assert found == count([unicodedata.normalize("NFD", text)])
    assert all(0 < len(term) <= 2 * LONGEST_TERM and term.split() == [term] for term in found)
