# One image for every service: `docker run cardmesh:dev worker ...`, or just `demo`.
# BASE may be any Linux image with glibc and Python 3.11 or later.
ARG BASE=docker.io/library/python:3.11-slim

FROM ${BASE} AS build
# EXTRAS="" leaves out the gateway, MCP, A2A, object stores, and the larger shipped teams' libraries.
ARG EXTRAS=sales,coach,concierge,gateway,mcp,a2a,artifacts
RUN python3 -m venv /opt/venv && /opt/venv/bin/pip install --no-cache-dir --target /opt/uv uv
COPY . /source
# Compiled now, because a read-only root cannot cache bytecode later. uv's lock is world-writable.
RUN /opt/uv/bin/uv pip install --no-cache --compile-bytecode --python /opt/venv/bin/python \
        "/source${EXTRAS:+[$EXTRAS]}" \
    && rm -f /opt/venv/.lock

FROM ${BASE}
COPY --from=build /opt/venv /opt/venv
# /app is for a project's files, and /data for a volume that holds SQLite.
RUN echo 'cardmesh:x:10001:10001::/tmp:/usr/sbin/nologin' >> /etc/passwd \
    && mkdir /app /data && chown 10001:10001 /data
ENV PATH=/opt/venv/bin:/usr/local/bin:/usr/bin:/bin CARDMESH_HOME=/tmp/cardmesh PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /app
ENTRYPOINT ["cardmesh"]
CMD ["--help"]
