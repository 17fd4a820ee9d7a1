# Runs the pipeline by default. docs/serving.md shows how to serve from it.
FROM python:3.14-slim-bookworm

# Debian drops superseded versions, so pinning these would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends git libgomp1 make \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 sabatier \
    && install -d -o sabatier -g sabatier /project

USER 1000
WORKDIR /project
ENV PATH="/project/.venv/bin:$PATH" PIP_NO_CACHE_DIR=1

# The dependencies first, so that an edit to the code does not install them again.
COPY --chown=1000:1000 .python-version Makefile README.md constraints.txt pyproject.toml ./
COPY --chown=1000:1000 scripts scripts
RUN mkdir src && make install

COPY --chown=1000:1000 . .
CMD ["make"]
