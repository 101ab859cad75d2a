import pytest

from ssgdb.api import InputError
from ssgdb.formats.annotations import read_concepts


@pytest.mark.parametrize(
    "text",
    [
        "shot,concept\na:1,dog\na:1,cat\n",
        "a:1,dog,1\na:1,cat,1\na:1,cat,0.5\na:1,cow,0\n",
        "Label;Confidence;Shot\ndog;100%;a:1\ncat;1,0;a:1\n",
        "dog Q0 a:1 1 1 team\ncat Q0 a:1 1 1 team\n",
    ],
)
def test_every_form_gives_the_same_concepts(saved, text):
    assert read_concepts(saved(text)) == {"a:1": {"dog": 1, "cat": 1}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a:1,dog,-0.5\n", "line 1: score '-0.5' is below 0"),
        ("shot,concept,certainty\na:1,dog,0.5\n", "no score column"),
        ("shot,concept\n", "no concepts found"),
    ],
)
def test_bad_annotations_are_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_concepts(saved(text))
