"""The optional extras: whether one is installed, and the command that installs it."""

from importlib.util import find_spec

from agent_reach.errors import MissingExtraError

MODULES = {
    "a2a": ("a2a",),
    "browser": ("playwright",),
    "coder": ("pandas", "matplotlib"),
    "compliance": ("pypdfium2", "rapidocr", "cv2", "reportlab", "docx"),
    "graph": ("ladybug", "neo4j"),
    "knowledge": ("pymilvus", "milvus_lite", "Stemmer"),
    "mcp": ("mcp",),
    "mysql": ("pymysql",),
    "node": ("websockets",),
    "otel": ("opentelemetry.sdk", "opentelemetry.exporter.otlp.proto.http"),
    "plot": ("matplotlib",),
    "postgres": ("psycopg",),
    "rabbitmq": ("aio_pika", "websockets"),
    "redis": ("redis",),
    "server": ("fastapi", "fastapi_offline", "uvicorn", "websockets", "sse_starlette", "prometheus_client"),
}


def remedy(extra: str) -> str:
    return f'run `pip install ".[{extra}]"` in a clone'


def lacking(extra: str, *modules: str) -> str | None:
    """What is missing and how to get it, if anything is. `modules` narrows the check to those of the extra's."""
    absent = next((name for name in modules or MODULES[extra] if not _is_installed(name)), None)
    return absent and f"the package {absent} is not installed; {remedy(extra)}"


def require(extra: str, feature: str, *modules: str) -> None:
    if lack := lacking(extra, *modules):
        raise MissingExtraError(f"{feature}: {lack}.")


def _is_installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:  # the parent of a dotted name
        return False
