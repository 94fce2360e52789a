import os

os.environ |= {
    "LANGSMITH_TRACING": "false",
    "LANGSMITH_TRACING_V2": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "OTEL_INSTRUMENTATION_A2A_SDK_ENABLED": "false",
}
