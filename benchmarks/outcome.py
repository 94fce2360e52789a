from enum import IntEnum


class Outcome(IntEnum):
    """How a part ended, as its process's exit code."""

    DONE = 0
    FAILED = 1
    MISSED_A_TARGET = 10
    SKIPPED = 11

    @classmethod
    def of(cls, code):
        return cls(code) if code in list(cls) else cls.FAILED

    @property
    def words(self):
        return self.name.lower().replace("_", " ")
