FROM python:3.11-slim-bookworm

RUN --mount=type=bind,target=/source,rw pip install --no-cache-dir /source

# A named volume takes its owner from the image's folder, so the folder must exist.
RUN useradd --create-home --uid 1000 ssgdb && install -d -o ssgdb -m 700 /data
USER ssgdb
ENV SSGDB_HOME=/data/home XDG_CACHE_HOME=/data/cache

ENTRYPOINT ["ssgdb"]
CMD ["status"]
