"""Accuracy on public sets, and speed and size beside a baseline measured in the same run."""

import os

# Whatever the shell has set, the peers do not report to their makers, and no real model is asked.
os.environ["LANGSMITH_TRACING"] = os.environ["LANGCHAIN_TRACING_V2"] = "false"
for _name in [name for name in os.environ if name.startswith("REACH_LLM_")]:
    del os.environ[_name]
