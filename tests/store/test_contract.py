"""What every database behind the store must do."""

import asyncio
from datetime import UTC, datetime

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import insert, select, text, update

from agent_reach import Reply, StoreError, User
from agent_reach.center.intake import opened
from agent_reach.contracts.case import Case
from agent_reach.contracts.run import Caller
from agent_reach.contracts.token import digest_of
from agent_reach.events import Trace
from agent_reach.masking import Masker
from agent_reach.store import tables
from agent_reach.store.cases import CaseStore
from agent_reach.store.database import lock, open_database
from agent_reach.store.effects import EffectStore
from agent_reach.store.files import FileStore
from agent_reach.store.listing import Listing
from agent_reach.store.moving import described
from agent_reach.store.notices import NoticeStore
from agent_reach.store.runs import ResubmittedError, RunStore, SupersededError
from agent_reach.store.tokens import TokenStore


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request):
    return request.getfixturevalue("store_url") if request.param == "postgresql" else None


@pytest.fixture
async def both(url, tmp_path):
    """One store, as two processes have it."""
    databases = await asyncio.gather(open_database(tmp_path, url), open_database(tmp_path, url))
    yield databases
    for database in databases:
        await database.close()


def runs_of(database):
    return RunStore(database, Masker())


def effects_of(database):
    return EffectStore(database, runs_of(database))


async def stored(database, request="hello", **caller):
    run, trace = opened(request, Caller(**caller), request)
    return await runs_of(database).save(run, trace.drain(), "first")


async def racing(both, call, count=12):
    return await asyncio.gather(*(call(both[n % 2], n) for n in range(count)), return_exceptions=True)


async def test_the_migrations_build_the_tables_that_the_code_uses(both):
    assert await both[0].read(lambda c: compare_metadata(MigrationContext.configure(c), described())) == []


async def test_a_store_from_a_newer_version_is_refused(both, url, tmp_path):
    await both[0].write(lambda connection: connection.execute(text("UPDATE alembic_version SET version_num = '9999'")))
    with pytest.raises(StoreError, match="newer"):
        await open_database(tmp_path, url)


async def test_work_that_raises_leaves_nothing(both):
    def work(connection):
        connection.execute(insert(tables.calibration).values(digest="d", record=""))
        raise LookupError

    with pytest.raises(LookupError):
        await both[0].write(work)
    assert await both[1].read(lambda connection: connection.execute(select(tables.calibration)).all()) == []


async def test_changes_under_a_lock_take_turns(both):
    def add_one(connection):
        lock(connection, "counter")
        count = int(connection.scalar(select(tables.calibration.c.record)))
        connection.execute(update(tables.calibration).values(record=str(count + 1)))
        return count

    await both[0].write(
        lambda connection: connection.execute(insert(tables.calibration).values(digest="d", record="0"))
    )
    assert sorted(await racing(both, lambda database, _: database.write(add_one), 60)) == list(range(60))


async def test_of_those_who_change_one_revision_one_wins(both):
    run = await stored(both[0])
    ends = await racing(both, lambda database, n: runs_of(database).save(run, [], f"owner{n}"))
    (winner,) = [n for n, end in enumerate(ends) if not isinstance(end, SupersededError)]
    assert (await runs_of(both[1]).get(run.run_id[:8])).owner == f"owner{winner}"


async def test_a_save_that_is_repeated_in_doubt_is_stored_once(both):
    runs, (run, trace) = runs_of(both[0]), opened("hello", Caller(), "")
    for _ in range(2):
        events = trace.drain()
        await runs.save(run, events, "me")
        with pytest.raises(SupersededError) if run.revision else pytest.raises(StoreError):
            await runs.save(run, events, "me")
        run = await runs.save(run, events, "me", again=True)
        trace.emit("note", {})
    assert (run.revision, len(await runs.events(run.run_id))) == (2, 2)


async def test_one_key_makes_one_run(both):
    ends = await racing(both, lambda database, _: stored(database, key="k"))
    (first,) = [end for end in ends if not isinstance(end, ResubmittedError)]
    assert {end.first.run_id for end in ends if end is not first} == {first.run_id}


async def test_events_added_at_once_are_numbered_without_a_gap(both):
    run = await stored(both[0])

    def add(database, n):
        (trace := Trace(run.run_id, run.result.trace_id)).emit("note", {"n": n})
        return runs_of(database).append(run, trace.drain())

    await racing(both, add, 30)
    events = await runs_of(both[0]).events(run.run_id)
    assert [event.seq for event in events] == list(range(31))
    assert sorted(event.data["n"] for event in events[1:]) == list(range(30))


async def test_a_write_has_one_intent_which_only_its_sender_finds_new(both):
    run = await stored(both[0])
    ends = await racing(both, lambda database, n: effects_of(database).intend(run, "k", None, str(n), undo=False))
    assert sorted(end.state for end in ends) == ["interrupted"] * 11 + ["new"]
    sender = str([end.state for end in ends].index("new"))
    assert (await effects_of(both[0]).intend(run, "k", None, sender, undo=False)).state == "new"


async def test_unique_values_go_to_one_run(both):
    runs = await racing(both, lambda database, _: stored(database))
    ends = await racing(both, lambda db, n: effects_of(db).intend(runs[n], f"k{n}", "same", "me", undo=False))
    assert sorted(end.state for end in ends) == ["new"] + ["taken"] * 11


async def test_no_intent_is_committed_behind_a_takeover(both):
    async def race(_, n):
        run = await stored(both[0])

        async def take_over():
            await runs_of(both[1]).save(run, [], "second")
            return await effects_of(both[1]).earlier(f"k{n}")

        intending = effects_of(both[0]).intend(run, f"k{n}", None, "me", undo=False)
        intent, seen = await asyncio.gather(intending, take_over(), return_exceptions=True)
        return isinstance(intent, SupersededError) == (seen is None)

    assert await racing(both, race, 80) == [True] * 80


async def test_a_former_owners_reply_is_recorded_as_late(both):
    run, effects = await stored(both[0]), effects_of(both[0])
    await effects.intend(run, key := f"{run.run_id}-3", None, "me", undo=False)
    await runs_of(both[1]).save(run, [], "second")
    with pytest.raises(SupersededError):
        await effects.answer(run, key, Reply.ok({"id": 7}), 1.0, frees=None)
    assert (await effects.earlier(key)).reply.output == {"id": 7}
    assert [(e.kind, e.step_id) for e in await runs_of(both[1]).events(run.run_id)][-1] == ("late_reply", 3)


async def test_keys_are_found_by_their_beginnings(both):
    run, effects = await stored(both[0]), effects_of(both[0])
    for key in ("r-1-call-ab-1", "r-1-call-abc", "r-10"):
        await effects.intend(run, key, None, "me", undo=False)
    assert await effects.has_other("r-1-call-ab-", "r-1-call-ab-2")
    assert not await effects.has_other("r-1-call-ab-", "r-1-call-ab-1")


@pytest.mark.parametrize("words", ["订单'%_\\ 😀", "a\0b", "a\1\3b", "\1\0\1\2"])
async def test_a_users_text_comes_back_as_it_was(both, words):
    run = await stored(both[0], words, context_id=words, user=User(id=words))
    await stored(both[0], "ab", context_id="ab", user=User(id="ab"))
    (found,) = await Listing(both[1]).runs(5, user_id=words, context_id=words, words=words)
    assert (found.request, found.user_id, found.created_at) == (words, words, run.created_at)
    assert (await runs_of(both[1]).events(run.run_id))[0].data["text"] == words
    await CaseStore(both[0]).teach([Case(text=words, skill=None)], "teach", adopted=True)
    assert [case.text for case in await CaseStore(both[1]).all()] == [words]


async def test_a_case_taught_everywhere_at_once_is_kept_once(both):
    before, cases = await CaseStore(both[0]).stamp(), [Case(text="t", skill=None)]
    await racing(both, lambda database, _: CaseStore(database).teach(cases, "teach", adopted=True))
    assert len(await CaseStore(both[0]).all()) == 1
    assert await CaseStore(both[1]).stamp() != before


async def test_a_notice_is_claimed_once(both):
    assert sorted(await racing(both, lambda database, _: NoticeStore(database).claim("n", None))) == [0] * 11 + [1]


async def test_files_and_tokens_are_there_for_the_other_process(both):
    file = await FileStore(both[0]).put("r", "销售.png", bytes(range(256)), "image/png")
    assert (await FileStore(both[1]).get(file.file_id)).content == bytes(range(256))
    secret, token = await TokenStore(both[0]).issue(User(id="ann"), 60)
    assert await TokenStore(both[1]).find(digest_of(secret)) == token
    assert token.expires_at > datetime.now(UTC)
