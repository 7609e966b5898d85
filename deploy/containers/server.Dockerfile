# From the repository's root:
#   docker build -f deploy/containers/server.Dockerfile -t chirpgrid-server:0.1.0 .

FROM debian:12 AS build
WORKDIR /chirpgrid
COPY . .
RUN ./run deb

FROM debian:12-slim
# A fixed number lets Kubernetes see that the user is not root.
RUN --mount=from=build,source=/chirpgrid/build/packages,target=/packages \
    useradd --uid 10001 --no-create-home --home-dir /var/lib/chirpgrid-server chirpgrid-server \
    && apt-get update \
    && apt-get install --yes --no-install-recommends curl systemd-standalone-sysusers \
        systemd-standalone-tmpfiles /packages/chirpgrid-server_*.deb \
    && rm -rf /var/lib/apt/lists/*
ENV CHIRPGRID_DATA_DIR=/var/lib/chirpgrid-server \
    CHIRPGRID_LISTEN=0.0.0.0:50051 \
    CHIRPGRID_HTTP=0.0.0.0:8080
USER 10001
VOLUME /var/lib/chirpgrid-server
EXPOSE 50051 8080
HEALTHCHECK CMD ["curl", "--fail", "--silent", "http://127.0.0.1:8080/healthz"]
ENTRYPOINT ["gpuserver"]
