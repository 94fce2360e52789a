import json
import threading

import pytest

ALL = list(range(7))


def by_page(request):
    start = (int(request.query["page"]) - 1) * 3
    return {"rows": ALL[start : start + 3], "total": "7", "more": start + 3 < 7}


def by_offset(request):
    return ALL[int(request.query["skip"]) :][:3]


def by_cursor(request):
    start = int(request.query.get("cursor", "c+0").removeprefix("c+"))
    return {"rows": ALL[start : start + 3], "meta": {"next": f"c+{start + 3}" if start < 6 else 0}}


def by_header(request):
    start = int(request.query.get("from", 0))
    links = '</?from=0>; rel="first"' + (f', </?from={start + 3}>; rel="next"' if start < 6 else "")
    return 200, {"Link": links}, ALL[start : start + 3]


def by_field(request):
    start = int(request.query.get("from", 0))
    link = {"@odata.nextLink": f"http://{request.headers['Host']}/?from={start + 3}"} if start < 6 else {}
    return {"rows": ALL[start : start + 3]} | link


def ends_in_404(request):
    return page if (page := by_page(request))["rows"] else (404, {}, b"")


STYLES = [
    (by_page, {"by": "page"}, 4),
    (by_page, {"by": "page", "total": "total"}, 3),
    (by_page, {"by": "page", "more": "more", "items": "rows"}, 3),
    (ends_in_404, {"by": "page"}, 4),
    (by_offset, {"by": "offset", "parameter": "skip"}, 4),
    (by_cursor, {"by": "cursor", "next": "meta.next"}, 3),
    (by_header, {"by": "link"}, 3),
    (by_field, {"by": "link", "next": "@odata.nextLink"}, 3),
]


def listed(reply):
    assert reply.status == "ok", reply.message
    return reply.output.get("rows", reply.output.get("items")), reply.output["truncated"]


@pytest.mark.parametrize(("pages", "paging", "requests"), STYLES)
async def test_all_the_pages_become_one_list(serve, http_tool, pages, paging, requests):
    server = serve(pages)
    auth, settings = {"type": "api_key", "credential": "a"}, {"credentials": {"a": {"key": "k", "query": "ak"}}}
    assert listed(await (await http_tool(server.url, settings, paging=paging, auth=auth))()) == (ALL, False)
    assert [request.query["ak"] for request in server.seen] == ["k"] * requests


@pytest.mark.parametrize(("pages", "paging"), [style[:2] for style in STYLES[::2]])
@pytest.mark.parametrize(
    ("limit", "gathered"), [({"max_pages": 2}, (ALL[:6], True)), ({"max_items": 3}, (ALL[:3], True))]
)
async def test_a_list_that_is_cut_says_so(serve, http_tool, pages, paging, limit, gathered):
    assert listed(await (await http_tool(serve(pages).url, paging=paging | limit))()) == gathered


async def test_a_list_that_just_fits_is_whole(serve, http_tool):
    paging = {"by": "page", "total": "total", "max_items": 7, "max_pages": 3}
    schema = {"type": "object", "properties": {"rows": {}, "total": {}, "more": {}}, "additionalProperties": False}
    assert listed(await (await http_tool(serve(by_page).url, paging=paging, output_schema=schema))()) == (ALL, False)


@pytest.mark.parametrize(
    ("pages", "paging", "items"),
    [
        (lambda _: [1, 2], {"by": "page"}, [1, 2]),
        (lambda request: [int(request.query["page"]) % 2], {"by": "page"}, [1, 0]),
        (lambda request: {"rows": [len(request.query)], "next": "same"}, {"by": "cursor", "next": "next"}, [0, 1]),
        (lambda request: by_page(request) | {"total": 9}, {"by": "page", "total": "total"}, ALL),
        (lambda _: {"rows": [1], "more": True}, {"by": "cursor", "next": "misspelt", "more": "more"}, [1]),
    ],
    ids=["ignores the page", "starts again", "repeats its cursor", "promises more than it gives", "gives no cursor"],
)
async def test_a_server_whose_pages_do_not_add_up_gives_a_truncated_list(serve, http_tool, pages, paging, items):
    assert listed(await (await http_tool(serve(pages).url, paging=paging))()) == (items, True)


async def test_a_link_to_another_origin_is_not_followed(serve, http_tool):
    other = serve([2])
    server = serve((200, {"Link": f'<{other.url}>; rel="next"'}, [1]))
    assert listed(await (await http_tool(server.url, paging={"by": "link"}))()) == ([1], True)
    assert other.seen == []


async def test_the_cap_on_size_holds_for_the_pages_together(serve, http_tool):
    server = serve(lambda request: [request.query["page"] * 400])
    tool = await http_tool(server.url, {"limits": {"http_reply_bytes": 1000}}, paging={"by": "page"})
    assert listed(await tool()) == ([page * 400 for page in "123"], True)


async def test_the_pages_in_hand_are_given_when_time_runs_out(serve, http_tool):
    released = threading.Event()
    server = serve(lambda request: [1] if request.query["page"] == "1" else released.wait(30) and None)
    assert listed(await (await http_tool(server.url, paging={"by": "page"}, timeout_ms=4000))()) == ([1], True)
    released.set()


async def test_a_page_that_fails_fails_the_call(serve, http_tool):
    server = serve(lambda request: [1] if request.query["page"] == "1" else (403, {}, b""))
    reply = await (await http_tool(server.url, paging={"by": "page"}))()
    assert (reply.status, reply.output) == ("failed", {})


@pytest.mark.parametrize(("paging", "cause"), [({}, "has 2 lists"), ({"items": "c"}, "has no 'c'")])
async def test_the_list_is_never_guessed(serve, http_tool, paging, cause):
    assert cause in (await (await http_tool(serve({"a": [], "b": []}).url, paging={"by": "page"} | paging))()).message


async def test_a_search_by_post_is_paged_in_its_body_and_inside_its_wrapper(serve, http_tool):
    def search(request):
        page = json.loads(request.body)["pageNo"]
        return {"code": 0, "data": {"rows": ALL[page * 3 : page * 3 + 3] or None, "page": page}}

    server = serve(search)
    response, paging = {"success": {"code": 0}, "data": "data"}, {"by": "page", "parameter": "pageNo", "start": 0}
    tool = await http_tool(server.url, method="POST", effect="read", response=response, paging=paging)
    assert (await tool(name="李")).output == {"rows": ALL, "page": 2, "truncated": False}
    assert json.loads(server.seen[1].body) == {"name": "李", "pageNo": 1}
    assert "`paging` sets 'pageNo'" in (await tool(pageNo=2)).message
