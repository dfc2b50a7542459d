# Two images: `--target cpu` and `--target cuda`. Build from the repository's root.
FROM python:3.11-slim-bookworm AS base
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home passerby \
    && install -d -o passerby -g passerby /data /data/home /data/home/media /data/cache
ENV PASSERBY_HOME=/data/home XDG_CACHE_HOME=/data/cache NUMBA_CACHE_DIR=/data/cache/numba PIP_NO_CACHE_DIR=1
WORKDIR /data
EXPOSE 8000
ENTRYPOINT ["passerby"]
CMD ["up", "--host", "0.0.0.0"]

FROM base AS cpu
ARG TORCH_CPU_INDEX=https://download.pytorch.org/whl/cpu
RUN --mount=source=.,target=/source \
    pip install --no-deps --index-url "$TORCH_CPU_INDEX" $(grep -oE 'torch(vision)?==[0-9.]+' /source/pyproject.toml) \
    && pip install /source
USER 1000:1000

# PyTorch's usual build carries its own CUDA libraries. The host gives the driver.
FROM base AS cuda
RUN --mount=source=.,target=/source pip install /source
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 1000:1000
