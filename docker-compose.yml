# Snowlink on Postgres and Redis, at http://127.0.0.1:8080. Put your own values in a .env file.
services:
  app:
    build: .
    restart: unless-stopped
    ports:
      - "127.0.0.1:8080:8080"
    environment:
      DATABASE_URL: postgres://snowlink:${POSTGRES_PASSWORD:-snowlink}@postgres/snowlink
      REDIS_URL: redis://redis
      SNOWLINK_BASE_URL: ${SNOWLINK_BASE_URL:-}
      SNOWLINK_TRUSTED_PROXIES: ${SNOWLINK_TRUSTED_PROXIES:-}
    depends_on:
      postgres:
        condition: service_healthy
      redis:
        condition: service_started
    # Time to finish requests and to store the last clicks.
    stop_grace_period: 35s

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: snowlink
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-snowlink}
    volumes:
      - data:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the first start runs a temporary server on the socket alone.
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=snowlink"]
      interval: 2s
      retries: 30

  redis:
    image: redis:7-alpine
    restart: unless-stopped
    # It is only a cache: nothing is saved, and the least used keys make room.
    command: ["redis-server", "--save", "", "--maxmemory", "256mb", "--maxmemory-policy", "allkeys-lru"]

volumes:
  data:
