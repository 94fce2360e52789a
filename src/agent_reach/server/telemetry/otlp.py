"""Finished spans handed to OpenTelemetry's SDK, through a provider that is ours alone."""

import os
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from importlib.metadata import version

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.sdk.trace.id_generator import IdGenerator

from agent_reach.contracts.telemetry import TelemetrySettings
from agent_reach.server.telemetry.spans import Span

_PATH = "/v1/traces"
_EPOCH = datetime.fromtimestamp(0, UTC)


class _GivenIds(IdGenerator):
    trace_id = span_id = 0

    def generate_trace_id(self) -> int:
        return self.trace_id

    def generate_span_id(self) -> int:
        return self.span_id


class Otlp:
    """The SDK batches on a thread of its own, and drops spans when its queue is full."""

    def __init__(self, settings: TelemetrySettings) -> None:
        ours, self._ids = version("agent-reach-runtime"), _GivenIds()
        is_named = os.environ.get("OTEL_SERVICE_NAME") or "service.name=" in os.environ.get(
            "OTEL_RESOURCE_ATTRIBUTES", ""
        )
        name = settings.service_name or (None if is_named else "agent-reach")
        resource = Resource.create({"service.name": name} if name else {})
        self._provider = TracerProvider(resource=resource, id_generator=self._ids, shutdown_on_exit=False)
        endpoint = settings.otlp_endpoint and settings.otlp_endpoint.rstrip("/").removesuffix(_PATH) + _PATH
        headers = {name: value.get_secret_value() for name, value in settings.otlp_headers.items()}
        self._provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(endpoint, headers=headers or None)))
        self._tracer = self._provider.get_tracer("agent_reach", ours)

    def send(self, trace_id: str, root: Span, spans: Sequence[Span]) -> None:
        """The root decides the sampling, so it is started even where an earlier call has sent it."""
        self._ids.trace_id = int(trace_id, 16)
        started_root = self._started(root, Context())
        flags = started_root.get_span_context().trace_flags
        for span in spans if flags.sampled else ():
            started = started_root
            if span.parent_id:
                parent = trace.SpanContext(self._ids.trace_id, int(span.parent_id, 16), False, flags)
                started = self._started(span, trace.set_span_in_context(trace.NonRecordingSpan(parent), Context()))
            for moment in span.moments:
                started.add_event(moment.name, moment.attributes, _nanoseconds(moment.time))
            if "error.type" in span.attributes:
                started.set_status(trace.StatusCode.ERROR, span.attributes.get("agent_reach.message"))
            started.end(_nanoseconds(span.end))

    def close(self) -> None:
        """Blocks while it sends what is left."""
        self._provider.shutdown()

    def _started(self, span: Span, context: Context) -> trace.Span:
        self._ids.span_id = int(span.span_id, 16)
        kind = trace.SpanKind.CLIENT if span.is_client else trace.SpanKind.INTERNAL
        return self._tracer.start_span(span.name, context, kind, span.attributes, start_time=_nanoseconds(span.start))


def _nanoseconds(time: datetime) -> int:
    return (time - _EPOCH) // timedelta(microseconds=1) * 1000
