import pytest


@pytest.fixture
def plan():
    """Steps from `(skill, params)` or `(skill, params, more fields)`, numbered from 1."""

    def make(*steps):
        return {
            "steps": [
                {"step_id": number, "skill": skill, "params": params, **dict(*more)}
                for number, (skill, params, *more) in enumerate(steps, 1)
            ]
        }

    return make
