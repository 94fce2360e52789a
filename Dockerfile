# The runtime, its encoder and the example shop. deploy/README.md says how to put your own project in it.
FROM python:3.11-slim-bookworm AS build
RUN pip install --no-cache-dir 'uv>=0.13,<0.14'
ENV UV_PROJECT_ENVIRONMENT=/opt/reach UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1 UV_PYTHON_DOWNLOADS=never
ARG EXTRAS="--extra server --extra postgres --extra redis --extra rabbitmq --extra otel --extra mcp --extra a2a --extra compliance"
WORKDIR /source
COPY pyproject.toml uv.lock ./
RUN uv sync --locked --no-dev --no-install-project $EXTRAS
COPY README.md LICENSE ./
COPY src src
RUN uv sync --locked --no-dev --no-editable $EXTRAS
ARG HF_ENDPOINT
RUN /opt/reach/bin/reach encoder export /opt/encoder && chmod -R a+rX /opt/encoder
RUN /opt/reach/bin/reach init /shop
COPY deploy/shop /shop

FROM python:3.11-slim-bookworm
# Reports in Chinese embed this font.
RUN apt-get update && apt-get install --yes --no-install-recommends fonts-wqy-microhei \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --user-group --create-home reach \
    && install -d -o reach -g reach /project/.reach /shop-data
COPY --from=build /opt/reach /opt/reach
COPY --from=build /opt/encoder /opt/encoder
COPY --from=build /shop /project
ENV PATH=/opt/reach/bin:$PATH REACH_ROUTER_MODEL=/opt/encoder REACH_CACHE_DIR=/tmp/cache PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /project
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=120s \
    CMD ["python", "-c", "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/readyz')"]
ENTRYPOINT ["reach"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
