import gzip
import os
import threading

import pytest

from ssgdb.api import InputError, UsageError
from ssgdb.formats.numbers import number, seconds, whole
from ssgdb.formats.text import MAX_TEXT_BYTES, parse_json, parse_xml, read_text

FRENCH = "Où est passé le café ? Il était déjà là, près de la fenêtre.\nÇa dépend.\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_give_the_same_text(saved, encoding, line_end):
    data = FRENCH.replace("\n", line_end).encode(encoding)
    assert read_text(saved(data)) == FRENCH
    assert read_text(saved(gzip.compress(data))) == FRENCH


def test_a_named_encoding_is_obeyed_and_its_mark_dropped(saved):
    assert read_text(saved("да".encode("koi8-r")), "koi8-r") == "да"
    assert read_text(saved("ab".encode("utf-8-sig")), "utf-8") == "ab"
    with pytest.raises(InputError, match="--encoding"):
        read_text(saved(b"caf\xe9"), "utf-8")
    for name in ("klingon", "hex"):
        with pytest.raises(UsageError, match=name):
            read_text(saved("ab"), name)


def test_an_accent_after_megabytes_of_ascii_is_utf8(saved):
    assert read_text(saved("shot\n" * 1_000_000 + "é")).endswith("\né")


def test_a_pipe_is_read(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[gzip.compress(FRENCH.encode())]).start()
    assert read_text(pipe) == FRENCH


def test_files_past_the_limit_are_refused_packed_or_not(saved):
    sparse = saved("1\n")
    os.truncate(sparse, MAX_TEXT_BYTES + 1)
    bomb = saved(gzip.compress(b"a" * 2**20) * 20_000, "bomb.gz")
    for path in (sparse, bomb):
        with pytest.raises(InputError, match="limit of 64 MB"):
            read_text(path)


def test_what_is_not_text_is_named(saved, tmp_path):
    for path, cause in [
        (tmp_path / "absent", "No such file"),
        (tmp_path, "Is a directory"),
        (saved(b"PK\x03\x04" + bytes(range(256)), "book.xlsx"), "not a text file"),
        (saved(gzip.compress(FRENCH.encode())[:-12], "cut.gz"), "cut short"),
    ]:
        with pytest.raises(InputError, match=f"{path.name}.*{cause}"):
            read_text(path)


def test_xml_entities_and_endless_json_are_refused(tmp_path):
    with pytest.raises(InputError, match="entities"):
        parse_xml(tmp_path, '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>')
    with pytest.raises(InputError, match="too deeply"):
        parse_json(tmp_path, "[" * 100_000)
    with pytest.raises(InputError, match="line 2"):
        parse_json(tmp_path, "[1,\n]")


@pytest.mark.parametrize(
    ("text", "mark", "value"),
    [
        (" 0,5 ", None, 0.5),
        ("1.234", None, 1.234),
        ("1,234", ",", 1.234),
        ("1,234", ".", 1234),
        ("1.234,5", None, 1234.5),
        ("1,234,567", None, 1234567),
        ("1\xa0234,5", None, 1234.5),
        ("\u22125E-1", None, -0.5),
        ("12.5 %", None, 0.125),
    ],
)
def test_numbers_as_people_write_them(text, mark, value):
    assert number(text, mark) == value


@pytest.mark.parametrize(("text", "mark"), [("1,234", None), ("1.234", ",")])
def test_an_ambiguous_number_is_not_guessed(text, mark):
    with pytest.raises(ValueError, match="could be 1234 or"):
        number(text, mark)


def test_times_and_whole_numbers():
    assert {seconds(text) for text in ("62.5", "1:02.5", "00:01:02,500", "01m02.500s", "62,5 s")} == {62.5}
    assert {whole(text) for text in ("1049", "1049.0", "1,049")} == {1049}
    for text in ("nan", "inf", "1e999", "-1", "", "00:00:01:12", "0:75"):
        with pytest.raises(ValueError, match="is not"):
            seconds(text)
