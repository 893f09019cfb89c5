FROM python:3.11-slim-bookworm

# rasterio's wheel needs this library.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libexpat1 \
    && rm -rf /var/lib/apt/lists/*

COPY . /src
RUN pip install --no-cache-dir --constraint /src/constraints.txt /src \
    && rm -rf /src \
    && useradd --create-home --uid 1000 lsmdb

# Any uid may run the image, so that results belong to the user who owns the data folder.
ENV XDG_CACHE_HOME=/tmp/cache
USER 1000
WORKDIR /data
ENTRYPOINT ["lsmdb"]
CMD ["--help"]
