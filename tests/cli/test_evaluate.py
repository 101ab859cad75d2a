import json

import pytest

from ssgdb.cli.app import run


@pytest.fixture
def evaluate(tmp_path, monkeypatch, capsys):
    """`ssgdb eval` in a folder of small files, with a database that can't be opened."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SSGDB_DATABASE_URL", "none")
    for name, text in {
        "qrels": "1 0 a 1\n2 0 b 1\n3 0 c 1\n",
        "old": "1 Q0 x 1 2 t\n1 Q0 a 2 1 t\n2 Q0 b 1 1 t\n",
        "new": "1 Q0 a 1 2 t\n2 Q0 b 1 1 t\n3 Q0 c 1 1 t\n9 Q0 c 1 1 t\n",
        "judged": "a\nb\nc\n",
    }.items():
        (tmp_path / name).write_text(text)
    return lambda *arguments: (run(["eval", *arguments]), *capsys.readouterr())


def test_one_run_gives_the_means_to_four_decimals(evaluate):
    code, out, err = evaluate("qrels", "old")
    assert code == 0
    assert [line.split() for line in out.splitlines()] == [
        ["run", "topic", "map", "P_10", "Rprec", "recall"],
        ["old", "all", "0.5000", "0.0667", "0.3333", "0.6667"],
    ]
    assert "1 topic of the qrels without results, scored 0: 3" in err


def test_judged_and_by_topic(evaluate):
    rows = json.loads(evaluate("qrels", "old", "--judged", "judged", "-q", "--format", "json")[1])
    assert {row["topic"]: row["map"] for row in rows} == {"1": 1, "2": 1, "3": 0, "all": 2 / 3}


def test_runs_are_compared_with_the_first_and_charted(evaluate, tmp_path):
    _, out, err = evaluate("qrels", "old", "new", "--chart", "change.svg", "--format", "json")
    old, new = json.loads(out)
    assert old["difference"] is None
    assert [new[key] for key in ("run", "difference", "helped", "hurt", "p")] == ["new", 0.5, 2, 0, 0.5]
    assert "1 topic not in the qrels, left out: 9" in err
    assert "2 helped, 0 hurt" in (tmp_path / "change.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (("old", "qrels"), 1, "old, line 1: found '1 Q0 x 1 2 t'"),
        (("qrels", "absent"), 1, "absent: can't be read"),
        (("qrels", "old", "--chart", "a.png"), 2, "two or more"),
        (("qrels", "old", "new", "--chart", "no/a.png"), 1, "no/a.png: No such file"),
    ],
)
def test_mistakes_are_explained(evaluate, arguments, code, message):
    result = evaluate(*arguments)
    assert result[0] == code
    assert message in result[2]
