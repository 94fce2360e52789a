import json
import subprocess
import sys

HANDLER = """
import threading

def serve(context, payload):
    print("chatter")
    if context["skill"] == "hang":
        threading.Event().wait()
    return {}
"""


def doctor(folder, *options):
    command = [sys.executable, "-m", "agent_reach", "doctor", "-p", folder, *options]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def test_a_thread_that_hangs_ends_in_a_problem_in_clean_json(project):
    skills = [
        {"name": "hang", "description": "Wait for ever", "effect": "read"},
        {"name": "joke", "description": "Tell a joke"},
    ]
    folder = project(agents=[{"agent_id": "own", "handler": "own:serve", "skills": skills}], own=HANDLER)
    done = doctor(folder, "--json", "--timeout", "3")
    found = [(one["level"], one["check"], one["skills"]) for one in json.loads(done.stdout)]
    assert done.returncode == 1
    assert ("problem", "reads", ["own/hang"]) in found
    assert ("warning", "skills", ["own/joke"]) in found
    assert {level for level, _, _ in found} == {"problem", "warning"}
    assert "timed out after 3 s" in done.stdout


def test_faulty_files_are_all_named_with_exit_code_2(project):
    done = doctor(project({"timezon": "UTC"}, agents=[{"agent_id": "own", "tools": ["absent"]}]))
    assert (done.returncode, done.stdout) == (2, "")
    assert "did you mean 'timezone'" in done.stderr
    assert "agents/own.yaml: tools: unknown tool 'absent'" in done.stderr


def test_agents_that_cannot_start_are_reported_beside_the_database_that_stops_them(project, down):
    name = {"type": "string", "values_from": {"database": "books", "sql": "SELECT name FROM members"}}
    tool = {
        "tool_id": "find",
        "tool_type": "sql",
        "database": "books",
        "sql": "SELECT :name",
        "input_schema": {"name": name},
    }
    settings = {"databases": {"books": f"postgresql+psycopg://me:hunter2@{down}/books"}}
    done = doctor(project(settings, agents=[{"agent_id": "own", "tools": ["find"]}], tools=[tool]), "--all", "--json")
    found = {(one["check"], one["level"]): one["message"] for one in json.loads(done.stdout)}
    assert done.returncode == 2
    assert "config/tools/find.yaml" in found["project", "problem"]
    assert "`databases.books`" in found["stores", "problem"]
    assert ("model", "ok") in found
    assert "hunter2" not in done.stdout + done.stderr
