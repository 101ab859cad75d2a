import json

import pytest
from PIL import Image

import ssgdb
from ssgdb.api import InputError
from ssgdb.api.samples import scene
from ssgdb_classifier import folders


def save(path, picture):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(picture).save(path, "PNG")
    return path


def labelled(folder, seeds, classes=("Día", "night's")):
    """Bright scenes in the first class and dim ones in the second."""
    for seed in seeds:
        save(folder / classes[0] / f"{seed}.PNG", scene(seed) // 2 + 127)
        save(folder / classes[1] / "more" / f"{seed}.png", scene(seed + 100) // 3)
    return folder


def test_a_users_classes_serve_tests_graph_and_search_with_no_model(cli, collection, inline, tmp_path):
    folder = labelled(tmp_path / "train", range(6))
    (folder / "Día" / "._0.PNG").write_bytes(b"resource fork")
    (folder / "Día" / "Thumbs.db").write_bytes(b"")
    (folder / ".ipynb_checkpoints").mkdir()
    trained = cli("classifier", "train", folder, "--format", "json")
    assert [row["class"] for row in json.loads(trained.stdout)] == ["Día", "night's"]

    unseen = labelled(tmp_path / "test", range(6, 9), ("DÍA", "night's"))
    save(unseen / "night's" / "mislabelled.png", scene(9) // 2 + 127)
    assert cli("classifier", "test", unseen, "--format", "csv").stdout.splitlines() == [
        "class,pictures,right,accuracy",
        "Día,3,3,1.0",
        "night's,4,3,0.75",
        "all,7,6,0.857",
    ]

    views = {"a": scene(1), "b": scene(2), "c": scene(1, 1)}
    files = [save(tmp_path / f"{name}.png", picture) for name, picture in views.items()]
    collection.ingest(files, only=["classifier", "projection"]).raise_failures()
    assert "trained by a user on 12 pictures" in cli("status").stdout
    assert "siglip" not in collection.library.view().index.features()
    for method in ("classifier", "projection"):
        found = collection.search(examples=ssgdb.Example(image=files[0]), method=method, propagate="none")
        assert [hit.shot for hit in found] == ["a:1", "c:1", "b:1"]

    unknown = cli("classifier", "test", labelled(tmp_path / "other", [0], ("Día", "dusk")))
    assert unknown.returncode == 1
    assert "dusk: the classifier has no such class; it has Día, night's" in unknown.stderr


def test_mistakes_are_explained(cli, tmp_path):
    one = save(tmp_path / "one/cats/1.png", scene(1)).parents[1]
    (labelled(tmp_path / "hollow", [0]) / "dogs").mkdir()
    (labelled(tmp_path / "broken", [0]) / "Día" / "page.jpg").write_text("<html>")
    for arguments, message in [
        (("train", tmp_path / "missing"), "no such folder"),
        (("train", one / "cats"), "it has no subfolders"),
        (("train", one), "it has one class, cats"),
        (("train", tmp_path / "hollow"), "dogs: it holds no pictures"),
        (("train", tmp_path / "broken"), "page.jpg: not an image"),
        (("train",), "ssgdb "),
        (("test", one), "not trained yet"),
    ]:
        done = cli("classifier", *arguments)
        assert (done.returncode, done.stdout) == (1, ""), arguments
        assert message in done.stderr


def test_too_many_pictures_are_refused_before_any_is_read(tmp_path):
    (tmp_path / "cats").mkdir()
    for number in range(folders.MAX_PICTURES + 1):
        (tmp_path / "cats" / f"{number}.jpg").touch()
    with pytest.raises(InputError, match="past the limit of 5,000"):
        folders.read_labelled(tmp_path)
