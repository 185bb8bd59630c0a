# From the top of the checkout: docker build -f deploy/Dockerfile -t wingmirror:0.1.0 .

FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY src src
RUN python -m venv /opt/wingmirror \
    && /opt/wingmirror/bin/pip install --no-cache-dir -c constraints.txt .

FROM python:3.11-slim
# The osmium wheel links against it, and the slim image lacks it.
RUN apt-get update \
    && apt-get install -y --no-install-recommends libexpat1 \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/wingmirror /opt/wingmirror
# A missing shared library fails the build here, and not a running server.
RUN /opt/wingmirror/bin/python -c "import numba, osmium, qh3, rapier3d, shapely"
RUN /opt/wingmirror/bin/wingmirror compile
COPY deploy/server.toml /etc/wingmirror/server.toml
RUN install -d -o 10001 -g 10001 -m 700 /data
# By number, so that Kubernetes can check that it is not root.
USER 10001:10001
ENV PATH=/opt/wingmirror/bin:$PATH WINGMIRROR_HOME=/data NUMBA_CACHE_DIR=/data/compiled \
    OPENBLAS_NUM_THREADS=1
# The server's identity and its bans, and kernels if this processor cannot run the image's.
VOLUME /data
WORKDIR /data
EXPOSE 26570/udp
HEALTHCHECK --start-period=60s CMD ["wingmirror", "console", "status"]
# Not through a shell, so that SIGTERM reaches the server.
ENTRYPOINT ["wingmirror", "serve", "--settings", "/etc/wingmirror/server.toml"]
