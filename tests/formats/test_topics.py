import json

import pytest

from ssgdb.api import InputError
from ssgdb.formats.topics import Topic, TopicExample, read_topics


@pytest.mark.parametrize(
    "text",
    [
        "1 a dog, running\n\n2 3 people \n",
        "# my topics\n1. a dog, running\n2. 3 people",
        "a dog, running\n3 people\n",
        "1\ta dog, running\n2\t3 people\n",
        '1,"a dog, running"\n2,3 people\n',
        "Topics for May;\nText;ID\na dog, running;1\n3 people;2\n",
        '["a dog, running", "3 people"]',
        '{"id": 1, "text": "a dog, running"}\n{"ID": "2", "text": "3 people"}\n',
        '<videoTopics><videoTopic num="1"><textDescription text="Find shots of a dog, running"/></videoTopic>'
        '<videoInstanceTopic num="2" text="3 people"/></videoTopics>',
    ],
)
def test_every_form_gives_the_same_topics(saved, text):
    assert read_topics(saved(text)) == [Topic("1", "a dog, running"), Topic("2", "3 people")]


def test_a_quoted_phrase_keeps_its_quotes(saved):
    assert read_topics(saved('7 "robot hand"\n')) == [Topic("7", '"robot hand"')]


def test_examples_are_found_beside_the_file(saved, tmp_path):
    examples = [
        {"video": "ep1", "time": "1:02.5", "box": [1, 2, 3, 4]},
        {"image": "cats\\a.jpg", "mask": "a.bmp"},
        {"shot": "ep1:3", "box": "1,2,3,4"},
    ]
    (topic,) = read_topics(saved(json.dumps([{"id": "x", "examples": examples}])))
    assert topic.examples == [
        TopicExample(video="ep1", time=62.5, box=(1, 2, 3, 4)),
        TopicExample(image=tmp_path / "cats/a.jpg", mask=tmp_path / "a.bmp"),
        TopicExample(shot="ep1:3", box=(1, 2, 3, 4)),
    ]


@pytest.mark.parametrize(
    ("ending", "name"),
    [("a%20b.jpg?size=2", "a b.jpg"), ("c%20d.jpg", "c%20d.jpg"), ("..%2F..%2Fe.jpg", "e.jpg")],
)
def test_an_address_stands_for_a_file_in_the_folder(saved, tmp_path, ending, name):
    saved("", "c%20d.jpg")
    path = saved(f'<videoTopic num="1"><imageExample src="http://example.invalid/x/{ending}"/></videoTopic>')
    assert read_topics(path, tmp_path)[0].examples == [TopicExample(tmp_path / name)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no topics found"),
        ("1 a\n1 b\n", "2 topics have the id '1'"),
        ("My topics\n1 a\n2 b\n", "line 1: 'My topics' is not 'id text'"),
        ('[{"id": "a b", "text": "c"}]', "topic 'a b': its id must be one word"),
        ('[{"id": 5}]', "topic 5: it has no text and no examples"),
        ('[{"examples": [{"video": "a"}]}]', "needs an image, a shot, or a video and a time"),
        ('[{"examples": [{"shot": "a", "box": [1, 2, 3]}]}]', "must be four numbers"),
        ('[{"examples": [{"shot": "a", "box": [1, 2, 0, 3]}]}]', "is empty"),
    ],
)
def test_bad_topics_are_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_topics(saved(text))


def test_topics_from_nist_and_for_the_films(data, tmp_path):
    folder = data / "formats/trec"
    door, table = read_topics(folder / "topics.2008.first2.xml", tmp_path)
    assert (door.id, door.text) == ("0221", "a person opening a door")
    assert door.examples[0] == TopicExample(video="BG_35111.mpg", time=213.74)
    assert table.examples[1].image == tmp_path / "194513main_Nov07_AdminNSC.jpg"
    peggy = read_topics(folder / "ins.auto.topics.2017.xml")[0].examples[0]
    assert peggy == TopicExample(
        folder / "peggy.1.src.bmp", shot="shot0_1230", mask=folder / "peggy.1.mask.bmp"
    )
    assert read_topics(folder / "tv20.avs.txt")[3] == Topic("644", "sailboats in the water")
    assert [len(topic.examples) for topic in read_topics(data / "films/truth/topics.json")] == [2] * 24
