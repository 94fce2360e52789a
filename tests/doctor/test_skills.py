"""Examples and chains."""

from agent_reach import ReachCenter
from tests.doctor.findings import report


def skills(project, *described):
    agent = {"agent_id": "desk", "handler": "own:serve", "skills": [{"effect": "read", **one} for one in described]}
    return project(agents=[agent], own="def serve(context, payload):\n    return {}\n")


def needs(**fields):
    return {"type": "object", "properties": fields, "required": list(fields)}


WEATHER = {
    "name": "weather",
    "description": "Forecast the weather",
    "examples": ["Will it rain tomorrow?", "Is it cold outside?"],
}


async def test_chains_are_listed_with_near_misses_and_what_nothing_supplies(project):
    gives = {"member_id": "integer", "card_no": "string", "branch_id": "string", "start_date": "string"}
    found = await report(
        skills(
            project,
            {"name": "find_member", "description": "Look up a member", "output_schema": gives},
            {"name": "loans", "description": "List borrowed books", "input_schema": needs(member_id="integer")},
            {"name": "fines", "description": "Show unpaid fines", "input_schema": needs(card_number="string")},
            {"name": "hours", "description": "Tell opening hours", "input_schema": needs(branch_id="integer")},
            {"name": "events", "description": "List readings and talks", "input_schema": needs(end_date="string")},
            {
                "name": "complain",
                "description": "Report a fault",
                "input_schema": needs(problem="string", shelf="string"),
            },
            {"name": "total", "description": "Sum invoices", "input_schema": needs(rows={"items": "object"})},
        )
    )
    assert found.said("chains", "ok") == "desk/find_member desk/loans: find_member.member_id → loans(member_id)"
    assert "gives 'card_no', and the second needs 'card_number'" in found.said("chains", "warning", "desk/fines")
    assert "as string, and the second takes it as integer" in found.said("chains", "warning", "desk/hours")
    assert "start_date" not in found.said("chains", "warning", "desk/events")
    assert "no skill supplies 'shelf'" in found.said("chains", "warning", "desk/complain")
    assert "'problem'" not in found.said("chains", "warning", "desk/complain"), "free text needs no pattern"
    assert "nothing can supply 'rows'" in found.said("chains", "problem", "desk/total")


async def test_an_id_that_only_a_list_gives_counts_as_supplied(project):
    rows = {"type": "array", "items": {"type": "object", "properties": {"film_id": "string", "title": "string"}}}
    found = await report(
        skills(
            project,
            {"name": "popular_films", "description": "List popular films", "output_schema": {"rows": rows}},
            {"name": "film_reviews", "description": "Read what critics wrote", "input_schema": needs(film_id="string")},
        )
    )
    assert "popular_films.rows.*.film_id → film_reviews(film_id)" in found.said("chains", "ok")
    assert found.said("chains", "warning") == ""


async def test_examples_whose_arguments_or_words_are_not_read_are_named(project):
    schema = needs(ticket={"type": "string", "pattern": r"^T\d+$"})
    misread = {"text": "Where is ticket T42?", "args": {"ticket": "T43"}}
    found = await report(
        skills(
            project,
            WEATHER,
            {"name": "track", "description": "Track a ticket", "input_schema": schema, "examples": [misread]},
            {
                "name": "stock",
                "description": "Count the stock",
                "input_schema": {},
                "examples": ["Count the stock above 50"],
            },
            {"name": "joke", "description": "Tell a joke"},
        )
    )
    assert "is not read as its `args` say, for ticket" in found.said("examples", "warning", "desk/track")
    assert "words that no argument takes" in found.said("examples", "warning", "desk/stock")
    assert "have no example (joke)" in found.said("examples", "note")
    assert found.said("examples", "warning", "desk/weather") == ""


async def test_an_example_that_is_only_known_by_heart_misses_when_it_is_left_out(project):
    odd = {
        "name": "joke",
        "description": "Tell a joke",
        "examples": ["Make me laugh", "What is the weather forecast for Paris?"],
    }
    found = await report(skills(project, WEATHER, odd))
    figures = {name: value for finding in found if finding.check == "examples" for name, value in finding.data.items()}
    assert figures == {"examples": 4, "routed": 4, "held_out": 4, "first": 3}


async def test_examples_are_routed_with_what_the_project_was_taught(project):
    folder = skills(project, WEATHER, {"name": "joke", "description": "Tell a joke", "examples": ["Make me laugh"]})
    assert (await report(folder)).faults == []
    async with ReachCenter.from_project(folder) as center:
        await center.teach([{"text": "Make me laugh", "skill": "weather"}])
    assert "'Make me laugh'" in (await report(folder)).said("examples", "warning", "desk/joke")
