# Untested: it has not been run on a Docker engine. docs/how-to/team.md has the steps.
x-keepwell: &keepwell
  build: .
  restart: unless-stopped
  depends_on:
    database:
      condition: service_healthy
  environment:
    KEEPWELL_URL: ${KEEPWELL_URL:-}
    KEEPWELL_API_KEY: ${KEEPWELL_API_KEY:-}

services:
  database:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes:
      - data:/var/lib/postgresql
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "postgres"]
      interval: 2s
      retries: 30

  server:
    <<: *keepwell
    ports:
      - "127.0.0.1:8470:8470"

  worker:
    <<: *keepwell
    command: ["worker"]
    environment:
      KEEPWELL_URL: ${KEEPWELL_URL:-}
      KEEPWELL_API_KEY: ${KEEPWELL_WORKER_KEY:-}

volumes:
  data:
