# A team's server on Postgres. docs/team.md has the steps.
services:
  longhouse:
    build: .
    restart: unless-stopped
    stop_grace_period: 30s
    ports:
      # Put a reverse proxy with TLS in front of this.
      - "127.0.0.1:8080:8080"
    environment:
      LONGHOUSE_DATABASE_URL: postgres://longhouse:${POSTGRES_PASSWORD:?put POSTGRES_PASSWORD in .env}@postgres/longhouse
      LONGHOUSE_LOG_JSON: "true"
    volumes:
      - index:/data
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: pgvector/pgvector:pg17
    restart: unless-stopped
    environment:
      POSTGRES_USER: longhouse
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put POSTGRES_PASSWORD in .env}
    volumes:
      - archive:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "longhouse"]
      interval: 5s
      retries: 12

volumes:
  index:
  archive:
