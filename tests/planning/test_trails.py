"""Chains through the lists in a web API's replies, and through SQL rows."""

import shutil
from pathlib import Path

import pytest

from agent_reach import ReachCenter


@pytest.fixture
async def music(tmp_path):
    shutil.copy(Path(__file__).parent / "music/openapi.yaml", tmp_path)
    (tmp_path / "agents").mkdir()
    (tmp_path / "agents/music.yaml").write_text("agent_id: music\nopenapi: openapi.yaml\nbase_url: http://127.0.0.1:9")
    async with ReachCenter.from_project(tmp_path) as center:
        yield center


def search(kind, name):
    return "search", {"q": name, "type": [kind]}


def of(skill, path):
    return skill, {"id": "{{step_" + path + ".id}}"}


def steps(plan):
    return [(step.skill, step.params) for step in plan.steps]


ALBUMS = [search("artist", "Nina Vale"), of("getArtistAlbums", "1.artists.items.0")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("List the albums by Nina Vale", ALBUMS),
        ('Show the lyrics of "Paper Moon"', [search("track", "Paper Moon"), of("getLyrics", "1.tracks.items.0")]),
        (
            "What tracks are on the album Songs of the North?",
            [search("album", "Songs of the North"), of("getAlbumTracks", "1.albums.items.0")],
        ),
        ("Which label released the bestselling album?", [("getBestselling", {}), of("getAlbum", "1.items.0")]),
        ("Show the tracks of the first album by Nina Vale", [*ALBUMS, of("getAlbumTracks", "2.items.0")]),
        ("Show the albums of artist a17", [("getArtistAlbums", {"id": "a17"})]),
    ],
)
async def test_an_id_comes_from_the_list_that_the_request_points_at(music, text, expected):
    plan = await music.plan(text)
    assert steps(plan) == expected
    assert plan.certain


async def test_every_maps_a_step_over_the_list(music):
    plan = await music.plan("Show the tracks of every album by Nina Vale")
    assert steps(plan) == [*ALBUMS, of("getAlbumTracks", "2.items.*")]
    assert [step.for_each for step in plan.steps] == [None, None, "id"]


@pytest.mark.parametrize(
    "text",
    [
        "Show the tracks of the albums by Nina Vale",
        "list the albums by nina vale",
        "List the albums by Nina Vale except live ones",
        "List the albums by Nina Vale from 1999",
    ],
)
async def test_a_guess_or_an_unused_condition_is_planned_but_not_certain(music, text):
    plan = await music.plan(text)
    assert [step.skill for step in plan.steps[:2]] == ["search", "getArtistAlbums"]
    assert not plan.certain


async def test_nothing_is_looked_up_when_the_request_names_nothing(music):
    plan = await music.plan("Show the lyrics")
    assert (steps(plan), plan.missing) == ([("getLyrics", {})], ["id"])


async def test_a_name_alone_does_not_make_a_request_ours(music):
    assert (await music.route("What is the weather in Paris?")).status == "no_route"


async def test_the_first_hit_never_feeds_a_write_unasked(music):
    plan = await music.plan("Follow the artist Nina Vale")
    assert steps(plan) == [search("artist", "Nina Vale"), of("followArtist", "1.artists.items.0")]
    assert (plan.certain, plan.doubts) == (False, ["id"])


async def test_a_refund_does_not_settle_on_one_of_a_customers_orders(shop):
    assert not any("rows" in str(step.params) for step in (await shop.plan("张三申请退款")).steps)
    assert not (await shop.plan("给张三最近一笔订单申请退款，因为质量问题")).certain


async def test_a_step_runs_for_each_row_of_a_query(shop):
    result = await shop.route("张三每个订单的物流状态")
    assert result.status == "done"
    assert len(result.outputs[3]["items"]) == len(result.outputs[2]["rows"]) > 1


async def test_a_page_number_in_one_reply_is_not_passed_to_another_list(center, offer):
    paged = {"page": "integer"}
    query = {"type": "object", "properties": {"query": "string", **paged}, "required": ["query"]}
    await offer("search_books", print, description="Search for books", input_schema=query, output_schema=paged)
    await offer("open_branches", print, description="List the branches that are open", input_schema=paged)
    assert steps(await center.plan("Which branches are open?")) == [("open_branches", {})]


async def test_a_write_inherits_neither_a_mapping_nor_a_silent_pick(music):
    plan = await music.plan("List the albums by Nina Vale, and then follow that artist")
    assert plan.steps[-1].skill == "followArtist"
    assert not plan.certain or plan.missing
    plan = await music.plan("Show the tracks of every album by Nina Vale, and then follow that artist")
    assert (plan.steps[-1].skill, plan.steps[-1].for_each) == ("followArtist", None)
    assert not plan.certain or plan.missing


async def test_a_later_clause_does_not_inherit_the_id_of_another_kind(music):
    plan = await music.plan("Show the tracks of the album Blue Hours, and then show the lyrics")
    assert (steps(plan)[-1], plan.missing) == (("getLyrics", {}), ["id"])


@pytest.mark.parametrize(
    "text", ["Track every order of Alice Chen", "Where is each of Alice Chen's orders?", "跟踪张三的所有订单"]
)
async def test_a_verb_of_the_next_skill_maps_it_over_the_list(shop, text):
    plan = await shop.plan(text)
    assert (plan.steps[-1].skill, plan.steps[-1].for_each, plan.certain) == ("order_status", "order_id", True)


async def test_every_alone_asks_only_for_the_list(shop):
    assert (await shop.plan("Show every order of Alice Chen")).steps[-1].skill == "recent_orders"


async def test_the_first_is_not_the_head_of_a_list_with_the_newest_first(shop):
    assert not (await shop.plan("Track the first order of Alice Chen")).certain


@pytest.mark.parametrize(
    ("text", "number"), [('Read the second chapter of the book "Dune"', 2), ("阅读《三体》第十二章的正文", 12)]
)
async def test_a_place_in_a_series_is_read_in_both_languages(center, offer, text, number):
    hits = {"results": {"type": "array", "items": {"type": "object", "properties": {"id": "string"}}}}
    query = {"type": "object", "properties": {"query": "string"}, "required": ["query"]}
    place = {"book_id": "string", "chapter_number": {"type": "integer", "description": "第几章"}}
    inputs = {"type": "object", "properties": place, "required": list(place)}
    await offer("search_books", print, description="搜索图书 / Search books", input_schema=query, output_schema=hits)
    await offer("book_chapter", print, description="阅读正文 / Read a chapter of a book", input_schema=inputs)
    assert steps(await center.plan(text))[-1] == (
        "book_chapter",
        {"book_id": "{{step_1.results.0.id}}", "chapter_number": number},
    )


async def test_a_month_is_not_searched_for_as_a_name(music):
    plan = await music.plan("List the albums released in June and July")
    assert not plan.certain
    assert not {"June", "July"} & {step.params.get("q") for step in plan.steps}
