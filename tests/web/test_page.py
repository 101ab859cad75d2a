"""The page in Chromium. Each test is one errand of a user's, since opening a page is what costs."""

import csv
import re
from urllib.parse import urlencode

from playwright.sync_api import expect

from ssgdb.formats.runs import ranked, read_run
from tests.sketches import add_graph, add_shots
from tests.web.conftest import AWKWARD, TOKEN, serving
from tests.web.test_api import png


def visit(page, server, **query):
    page.goto(f"{server.origin}/?{urlencode(query, doseq=True)}#token={TOKEN}")


def shot(within, name):
    return within.get_by_role("option", name=f"{name} at ")


def results(page):
    return page.get_by_role("listbox", name="Results")


def choose(page, button, entry):
    page.get_by_role("button", name=button).click()
    page.get_by_role("menuitem", name=entry).click()


def saved(page, button, entry):
    with page.expect_download() as download:
        choose(page, button, entry)
    return download.value.path()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def searching(page):
    return page.expect_request("**/api/search")


def test_search_shows_reasons_takes_feedback_and_survives_reload_and_back(page, web):
    page.goto(web.address())
    page.get_by_role("textbox", name="Search", exact=True).fill("ferry")
    press(page, "Enter")
    hits = results(page)
    expect(hits.get_by_role("option").first).to_have_accessible_name(re.compile("^harbour:1"))
    expect(hits.locator("img").first).to_have_js_property("naturalWidth", 160)
    assert page.url == f"{web.origin}/?q=ferry"

    unspoken = shot(hits, "harbour:4")
    expect(unspoken).to_contain_text("via keyframe")
    unspoken.hover()
    around = page.get_by_role("contentinfo")
    expect(around).to_contain_text("Found only through the graphs")
    expect(around.get_by_role("option")).to_have_count(5)
    shot(hits, "harbour:1").hover()
    expect(around).to_contain_text("The ferry leaves")

    unspoken.hover()
    unspoken.get_by_label("Not relevant").click()
    expect(unspoken).to_have_count(0)
    shot(hits, "harbour:3").hover()
    with searching(page) as again:
        shot(hits, "harbour:3").get_by_label("Relevant (R)").click()
    assert (again.value.post_data_json["relevant"], again.value.post_data_json["irrelevant"]) == (
        ["harbour:3"],
        ["harbour:4"],
    )
    page.reload()
    expect(shot(hits, "harbour:3")).to_have_attribute("data-mark", "relevant")
    expect(unspoken).to_have_count(0)
    page.go_back()
    page.go_back()
    expect(unspoken).to_be_visible()
    choose(page, "Propagation", "off")
    expect(unspoken).to_have_count(0)
    rows = csv.DictReader(saved(page, re.compile(r"^\d+ shots?$"), "Spreadsheet").read_text().splitlines())
    assert next(rows)["shot"] == "harbour:1"


def test_examples_are_dragged_boxed_pasted_and_dropped(page, web):
    visit(page, web, method="lowlevel")
    shot(page, "harbour:2").drag_to(page.get_by_role("search"))
    best = results(page).get_by_role("option").first
    expect(best).to_have_accessible_name(re.compile("^harbour:2"))

    page.get_by_label("Draw a box on harbour:2").click()
    area = page.get_by_label("The example's picture").bounding_box()
    page.mouse.move(area["x"] + area["width"] * 0.75, area["y"] + area["height"] * 0.5)
    page.mouse.down()
    page.mouse.move(area["x"] + area["width"] * 0.25, area["y"] - 5, steps=2)
    page.mouse.up()
    with searching(page) as boxed:
        page.get_by_role("dialog").get_by_role("button", name="Search").click()
    assert boxed.value.post_data_json["examples"][0]["box"] == [40, 0, 80, 48]
    page.get_by_label("Remove harbour:2").click()

    deliver = """([kind, name, bytes]) => {
        const data = new DataTransfer();
        data.items.add(new File([new Uint8Array(bytes)], name));
        const options = { bubbles: true, dataTransfer: data, clipboardData: data };
        document.body.dispatchEvent(new (kind === "drop" ? DragEvent : ClipboardEvent)(kind, options));
    }"""
    page.evaluate(deliver, ["drop", "notes.txt", list(b"no picture")])
    expect(page.get_by_role("alert")).to_contain_text("notes.txt")
    page.evaluate(deliver, ["paste", "picture.png", list(png(7))])
    expect(page.get_by_label("Draw a box on your picture")).to_be_visible()
    choose(page, "Method", "colour layout")
    page.reload()
    expect(best).to_have_accessible_name(re.compile("^tape:3"))


def test_shots_are_dragged_into_groups_that_move_search_export_and_come_back(page, web, archive):
    visit(page, web, q="ferry")
    hits, canvas = results(page), page.get_by_label("Canvas of groups")
    shot(hits, "harbour:1").drag_to(canvas, target_position={"x": 80, "y": 100})
    page.get_by_role("textbox", name="Label the new group").fill("<b>boats</b>")
    press(page, "Enter")
    group = page.get_by_role("region", name="<b>boats</b>")
    expect(group).to_contain_text("<b>boats</b>")
    shot(hits, "harbour:2").drag_to(group)
    expect(group.get_by_role("option")).to_have_count(2)
    before = archive.workspace.group("<b>boats</b>")
    box = group.bounding_box()
    page.mouse.move(box["x"] + 150, box["y"] + 15)
    page.mouse.down()
    page.mouse.move(box["x"] + 160, box["y"] + 215, steps=2)
    with page.expect_response("**/api/groups/*"):
        page.mouse.up()
    assert archive.workspace.group(before.id) == before._replace(x=before.x + 10, y=before.y + 200)

    page.reload()
    expect(group.get_by_role("option")).to_have_count(2)
    assert group.bounding_box()["y"] == box["y"] + 200
    edits = saved(page, "Labels, export and more", "Edit decision list").read_text()
    assert re.findall(r"COMMENT: (.*)", edits) == ["harbour:1", "harbour:2"]
    with searching(page) as alike:
        choose(page, "Find more like these", "By texture")
    assert alike.value.post_data_json["parameters"] == {"features": ["homogeneous_texture"]}
    expect(shot(hits, "tape:1")).to_be_visible()
    choose(page, "Find more like these", "By spoken words")
    expect(page.get_by_role("textbox", name="Search", exact=True)).to_have_value("The ferry leaves")

    choose(page, "Labels, export and more", "Delete the group")
    expect(group).to_have_count(0)
    page.get_by_role("button", name="Undo").click()
    expect(group.get_by_role("option")).to_have_count(2)


def test_the_keyboard_alone_searches_selects_groups_and_walks_the_graph(page, web, archive):
    visit(page, web, q="ferry")
    expect(shot(results(page), "harbour:1")).to_be_visible()
    press(page, "ArrowDown", "Shift+ArrowRight", "g", "Enter", "Enter")
    group = page.get_by_role("region", name="ferry")
    expect(group.get_by_role("option")).to_have_count(2)
    press(page, "w", "Tab")
    with page.expect_response("**/api/groups/*"):
        press(page, "ArrowDown")
    assert archive.workspace.group("ferry").y == 24
    press(page, "Tab", "Tab", "Enter", "Enter")
    page.keyboard.type("boats\n")
    expect(group).to_contain_text("boats")
    press(page, "Tab", "Delete")
    expect(group.get_by_role("option")).to_have_count(1)
    press(page, "Control+z")
    expect(group.get_by_role("option")).to_have_count(2)

    press(page, "j", "Home", "n")
    expect(page.get_by_role("heading", name="harbour:1")).to_be_visible()
    expect(shot(page.get_by_label("Neighbours in keyframe"), "harbour:4")).to_contain_text(
        re.compile(r"[01]\.\d\d")
    )
    press(page, "ArrowDown", "Enter")
    expect(shot(page.get_by_label("The way here"), "harbour:1")).to_be_visible()
    press(page, "b")
    expect(page.get_by_label("The example's picture")).to_be_focused()
    with searching(page) as boxed:
        press(page, "ArrowLeft", "Shift+ArrowRight", "Enter")
    assert boxed.value.post_data_json["examples"][0]["box"] == [48, 29, 67, 38]


def test_the_player_plays_converts_falls_back_and_does_without_a_file(page, web):
    visit(page, web, view="collection")
    collection, player = (
        page.get_by_role("region", name="Collection"),
        page.get_by_role("dialog", name="Player"),
    )
    video, title = player.locator("video"), player.get_by_role("heading")

    shot(collection, "harbour:5").click()
    expect(video).to_have_attribute("src", re.compile("media/file"))
    expect(title).to_contain_text("harbour:6")
    expect(player.locator(".past").first).to_have_text("Gulls")
    expect(video).to_have_js_property("ended", True)
    shot(player, "harbour:2").click()
    expect(player.get_by_label("Time")).to_have_attribute("aria-valuetext", "0:02 / 0:12")
    page.go_back()
    expect(player).to_have_count(0)

    shot(collection, "tape:2").click()
    expect(video).to_have_attribute("src", re.compile(r"media/stream.*start=2\.0"))
    expect(video).to_have_js_property("ended", True)
    expect(title).to_contain_text("tape:3")
    press(page, "ArrowUp")
    expect(title).to_contain_text("tape:2")
    press(page, "Escape")
    expect(page).to_have_url(f"{web.origin}/?view=collection")

    page.route("**/media/file?*", lambda route: route.fulfill(body="a codec that this browser lacks"))
    shot(collection, f"{AWKWARD}:1").click()
    expect(video).to_have_attribute("src", re.compile("media/stream"))
    expect(video).to_have_js_property("videoWidth", 160)
    expect(title).to_contain_text(AWKWARD)
    press(page, "Escape")
    expect(page).to_have_url(f"{web.origin}/?view=collection")

    shot(collection, "gone:2").click()
    expect(player).to_contain_text("file is gone")
    expect(player.locator(".screen img")).to_have_js_property("naturalWidth", 160)
    assert not page.locator("img[src=x]").count()


def test_a_timed_task_keeps_its_list_over_a_reload_and_gives_a_run_and_a_log(page, web, archive):
    visit(page, web, view="topics")
    page.get_by_label("What is to be found").fill("ferry")
    press(page, "Enter")
    page.get_by_role("button", name="Start", exact=True).click()
    bar = page.get_by_role("region", name="Timed task")
    expect(bar.get_by_role("timer")).to_have_text(re.compile(r"^9:\d\d"))
    shot(results(page), "harbour:4").drag_to(bar)
    shot(results(page), "harbour:1").press("r")
    expect(bar.get_by_role("option")).to_have_count(2)
    archive.sql("UPDATE ssgdb.tasks SET ends_at = now() + '100 s'", write=True)
    page.clock.install()
    page.reload()
    expect(bar.get_by_role("option")).to_have_count(2)
    page.clock.fast_forward(101_000)
    expect(page.get_by_text("Time is up. You found 2 shots")).to_be_visible()
    assert ranked(read_run(saved(page, "Export all", "TREC run"))["1"]) == ["harbour:4", "harbour:1"]
    log = list(csv.DictReader(saved(page, "Export all", "Log of actions").read_text().splitlines()))
    assert {"start", "search", "judge", "finish"} <= {row["kind"] for row in log}


def test_a_locked_or_empty_page_says_what_to_do_and_a_large_one_stays_light(
    page, collection, inline, tmp_path
):
    with serving(collection) as server:
        page.goto(server.origin)
        page.get_by_label("The printed address").fill(server.address())
        press(page, "Enter")
        expect(page.get_by_text("ssgdb ingest FOLDER")).to_be_visible()

        add_shots(collection, tmp_path, {"a/b": 1900, **{f"clip{n:02}": 1 for n in range(60)}})
        add_graph(
            collection, tmp_path, "star", [("a/b:1", f"a/b:{n}", 1 - n / 10_000) for n in range(2, 1200)]
        )
        visit(page, server, view="collection")
        strip = page.get_by_label("Shots of a/b")
        shot(strip, "a/b:1").press("End")
        expect(shot(strip, "a/b:1900")).to_be_focused()
        assert page.get_by_role("option").count() < 50
        page.get_by_label("Filter videos").fill("clip59")
        expect(shot(page, "clip59:1")).to_be_visible()

        visit(page, server, like="shot:::a/b:1", propagate="star")
        hits = results(page).locator(".tile")
        expect(hits).to_have_count(100)
        hits.first.press("End")
        expect(hits).to_have_count(1000)
        visit(page, server, q="anything", method="nonsense")
        expect(page.get_by_text("no search method is named")).to_be_visible()
