import asyncio

import pytest

from agent_reach.compliance.regulations import read_regulation
from agent_reach.errors import NoSuchRunError
from agent_reach.store.database import open_database
from agent_reach.store.regulations import RegulationStore

FIRST = "第一条 灭菌记录必须包含温度曲线图。\n第二条 记录应有批号。"
SECOND = "第一条 灭菌记录必须包含温度曲线图。\n第二条 记录应由审核人签名。"


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request):
    return request.getfixturevalue("store_url") if request.param == "postgresql" else None


@pytest.fixture
async def store(url, tmp_path):
    database = await open_database(tmp_path, url)
    yield RegulationStore(database)
    await database.close()


@pytest.fixture
def keep(store, tmp_path):
    async def keep(text, name="rules"):
        (tmp_path / f"{name}.txt").write_text(text, encoding="utf-8")
        return await store.keep(await read_regulation(tmp_path / f"{name}.txt", None))

    return keep


async def test_the_same_content_is_the_same_version(store, keep):
    kept = [await keep(FIRST), await keep(SECOND), await keep(FIRST), await keep(SECOND, "other")]
    assert [one.version for one in kept] == [1, 2, 1, 1]
    assert (await store.get("rules"), await store.get("rules", 1)) == (kept[1], kept[0])
    assert await store.all() == [kept[3], kept[0], kept[1]]


async def test_versions_kept_at_once_get_a_number_each(store, keep):
    first = await keep(FIRST)
    others = [first.model_copy(update={"digest": str(n % 3)}) for n in range(6)]
    assert sorted(one.version for one in await asyncio.gather(*map(store.keep, others))) == [2, 2, 3, 3, 4, 4]


async def test_an_unknown_name_or_version_is_said_to_be(store, keep):
    await keep(FIRST)
    with pytest.raises(NoSuchRunError, match="no regulation 'other'"):
        await store.get("other")
    with pytest.raises(NoSuchRunError, match="no version 9; its latest is 1"):
        await store.get("rules", 9)


async def test_clauses_are_found_in_either_language(store, keep):
    await keep(FIRST)
    await keep(SECOND)

    async def found(words):
        return [(one.version, one.clause_id) for one in await store.search(words)]

    assert await found("溫度曲線") == await found("Temperature chart") == [(2, "第一条")]
    assert await found("batch number") == [(1, "第二条")]
    assert await found("%") == await found(" ") == await found("温度 签名") == []
