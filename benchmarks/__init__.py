"""Speed and size, each as a ratio to a baseline measured in the same run."""

import os

# The peers must not report to their makers, whatever the shell has set.
os.environ["LANGSMITH_TRACING"] = os.environ["LANGCHAIN_TRACING_V2"] = "false"
