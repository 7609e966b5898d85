# From the repository's root:
#   docker build -f deploy/containers/client.Dockerfile -t chirpgrid-client:0.1.0 .
# For cards before Turing or drivers before 580, add --build-arg CUDA=12.4.1.
# For AMD's or Intel's GPUs, name Debian's packages: --build-arg OPENCL_DRIVERS=intel-opencl-icd.

ARG CUDA=13.0.0
FROM nvidia/cuda:${CUDA}-devel-ubuntu22.04 AS toolkit

FROM debian:12 AS build
COPY --from=toolkit /usr/local/cuda/ /usr/local/cuda/
WORKDIR /chirpgrid
COPY . .
RUN ./run deb

FROM debian:12-slim
ARG OPENCL_DRIVERS=
# A fixed number lets Kubernetes see that the user is not root.
RUN --mount=from=build,source=/chirpgrid/build/packages,target=/packages \
    useradd --uid 10001 --no-create-home --home-dir /var/lib/chirpgrid-client chirpgrid-client \
    && apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates systemd-standalone-sysusers \
        systemd-standalone-tmpfiles /packages/chirpgrid-client_*.deb /packages/chirpgrid-cuda_*.deb \
        ${OPENCL_DRIVERS} \
    && mkdir -p /etc/OpenCL/vendors \
    && echo libnvidia-opencl.so.1 >/etc/OpenCL/vendors/nvidia.icd \
    && rm -rf /var/lib/apt/lists/*
# NVIDIA's container runtime brings the driver's libraries: CUDA, OpenCL, and NVML for the sensors.
ENV CHIRPGRID_DATA_DIR=/var/lib/chirpgrid-client \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    RUSTICL_ENABLE=radeonsi,iris
USER 10001
VOLUME /var/lib/chirpgrid-client
HEALTHCHECK CMD ["gpuclient", "status"]
ENTRYPOINT ["gpuclient"]
