import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssgdb.api import InputError
from ssgdb.formats.tables import MAX_LINE, Layout, parse_table, read_table, write_csv

LAYOUT = Layout("shot,score", {"shot": ("shot",), "score": ("score",)}, [("shot", "score")])


def rows_of(blocks):
    return [row for block in blocks for row in zip(block.text("shot"), block.numbers("score"), strict=True)]


@pytest.mark.parametrize(
    "text",
    [
        "shot,score\n#é:1,0.5\nb:2,1.234\n",
        "#é:1,0.5\nb:2,1.234",
        "#é:1 0.5\n  b:2 \t 1.234\n",
        "sep=;\nShot;Score\n#é:1;0,5\nb:2;1,234\n",
        '"SHOT"\t"SCORE"\n"#é:1"\t"0,5"\n"b:2"\t"1,234"\n',
        'shot,score\n#é:1,"0,5"\nb:2,"1,234"\n',
        "Scores of each shot, 2024,\n,,\n shot , score ,\n\n #é:1 , 50% ,\n,,\nb:2,1.234,,\n\n",
        "My scores\n#é:1,0.5\nb:2,1.234",
        ",note,score,shot\n0,x,0.5,#e\u0301:1\n1,,1.234,b:2\n",
        "# made by hand\nshot,score\n#é:1,0.5\n# more\nshot,score\nb:2,1.234\n",
    ],
)
def test_tables_as_they_are_saved_give_the_same_rows(saved, text):
    assert rows_of(read_table(saved(text), None, LAYOUT)) == [("#é:1", 0.5), ("b:2", 1.234)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("shot,score\na,0,5\n", "line 2: 'a,0,5' has more than 2 cells"),
        ("shot,score\n\na,n/a\n", "line 3: score 'n/a' is not a finite number"),
        ("shot,score\na,nan\n", "line 2: score 'nan' is not a finite number"),
        ("shot,score\na\n", "line 2: score is missing"),
        ("shot,score\n,1\n", "line 2: the shot is missing"),
        ('shot,score\n"a\nb",1\nc,x\n', "line 4: score 'x'"),
        ('shot,score,note\na,1,"oops\nb,2,\n', "line 2: not valid CSV"),
        ("shot\tscore\na\t1,234\n", "line 2: score '1,234' could be 1234 or 1.234"),
        ("a,1,2\n", "line 1: found 'a,1,2'; expected shot,score"),
        ("a,1,2\nshot,score,rank\nb,1,2\n", "line 1: data above the header"),
        ("\n" * 60 + "a,1\n", "no table in the first 50 lines"),
        pytest.param("shot,score\n" + "a,1\n" * 90_000 + "b,x\n", "line 90002: score 'x'", id="late"),
        pytest.param("a" * 2 * MAX_LINE, "limit of 1,000,000 characters", id="long"),
    ],
)
def test_a_bad_table_is_refused_with_the_line_and_value(saved, text, message):
    with pytest.raises(InputError, match=message):
        rows_of(read_table(saved(text), None, LAYOUT))


def test_a_long_table_equals_the_csv_modules_reading(saved):
    random = np.random.default_rng(0)
    rows = [(f"v:{n}", random.random(), "two\n" * 40 if 9000 < n < 14_000 else "") for n in range(40_000)]
    csv.writer(stream := io.StringIO()).writerows([("shot", "score", "note"), *rows])
    assert rows_of(read_table(saved(stream.getvalue()), None, LAYOUT)) == [row[:2] for row in rows]


def test_written_text_is_no_formula_and_numbers_stay_numbers():
    write_csv(
        stream := io.StringIO(), ["a"], [["=1+1", "@x", "-x", " +1", "\t=x", "x\r=1", -1.5, None, "x=1"]]
    )
    row = list(csv.reader(io.StringIO(stream.getvalue())))[1]
    assert row == ["'=1+1", "'@x", "'-x", "' +1", "'\t=x", "x\n=1", "-1.5", "", "x=1"]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text("'\"=+-@#,;|é`a", max_size=6).map("{}:1".format), min_size=1))
def test_written_names_are_read_back(tmp_path_factory, names):
    rows = [(name, -0.5) for name in names]
    write_csv(stream := io.StringIO(), ["shot", "score"], rows)
    assert (
        rows_of(parse_table(tmp_path_factory.getbasetemp(), io.StringIO(stream.getvalue()), LAYOUT)) == rows
    )
