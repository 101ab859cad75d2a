# Put SSGDB_DB_PASSWORD and SSGDB_VIDEOS in .env, then: docker compose up --detach --scale worker=2
name: ssgdb

x-ssgdb: &ssgdb
  build: .
  init: true
  restart: unless-stopped
  depends_on:
    db:
      condition: service_healthy
  environment:
    SSGDB_DATABASE_URL: postgresql://ssgdb@db/ssgdb
    # Apart from the URL, so that it needs no escaping.
    PGPASSWORD: ${SSGDB_DB_PASSWORD:?choose a password for the database}
    SSGDB_TOKEN: ${SSGDB_TOKEN:-} # without one, the web page makes its own: see its log
  volumes:
    - data:/data # models and caches
    - type: bind
      source: ${SSGDB_VIDEOS:?name the folder that holds the videos}
      target: /videos
      read_only: true

services:
  db:
    image: pgvector/pgvector:0.8.1-pg18
    command: [postgres, --shared_buffers=256MB, --max_wal_size=2GB, --max_connections=200, --jit=off]
    restart: unless-stopped
    shm_size: 1gb
    environment:
      POSTGRES_USER: ssgdb
      POSTGRES_DB: ssgdb
      POSTGRES_PASSWORD: ${SSGDB_DB_PASSWORD:?choose a password for the database}
    healthcheck:
      # Over TCP, because the image's first start runs a temporary server on the socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=ssgdb]
      interval: 5s
      retries: 12
    ports:
      - 127.0.0.1:${SSGDB_DB_PORT:-5432}:5432
    volumes:
      - postgres:/var/lib/postgresql

  watch:
    <<: *ssgdb
    command: [ingest, /videos, --watch, --queue]

  worker:
    <<: *ssgdb
    command: [worker]

  web:
    <<: *ssgdb
    command: [serve, --host, 0.0.0.0, --port, "8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/api/health')"]
      interval: 15s
      start_period: 30s
    ports:
      - 127.0.0.1:${SSGDB_WEB_PORT:-8000}:8000

volumes:
  postgres:
  data:
