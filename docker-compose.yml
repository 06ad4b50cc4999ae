# Snowlink on Postgres and Redis, at http://127.0.0.1:8080. Put your own values in a .env file.
services:
  app:
    build: .
    restart: unless-stopped
    ports:
      - "127.0.0.1:8080:8080"
    environment:
      DATABASE_URL: postgres://snowlink@postgres/snowlink
      # Apart from the URL, where a character such as @ would need escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:-snowlink}
      REDIS_URL: redis://redis
      # A proxy on the host arrives from the network's gateway. Only the host can reach the port
      # above; if you publish it more widely, take the gateway out.
      SNOWLINK_TRUSTED_PROXIES: ${NETWORK_PREFIX:-10.213.80}.1,${SNOWLINK_TRUSTED_PROXIES:-127.0.0.1}
      # A name without a value is passed on from .env or the shell, if it is set there.
      SNOWLINK_ANONYMOUS:
      SNOWLINK_ANONYMOUS_RATE:
      SNOWLINK_BASE_URL:
      SNOWLINK_CORS_ORIGINS:
      SNOWLINK_COUNTRY_HEADER:
      SNOWLINK_DATACENTER:
      SNOWLINK_EXTRA_SCHEMES:
      SNOWLINK_GEOIP:
      SNOWLINK_ID_REDIS_URLS:
      SNOWLINK_ID_SCHEME:
      SNOWLINK_KEY_ORDER:
      SNOWLINK_LOG_FORMAT:
      SNOWLINK_LOG_LEVEL:
      SNOWLINK_MEMORY_CACHE:
      SNOWLINK_MIN_KEY_LENGTH:
      SNOWLINK_OIDC_ADMIN_GROUP:
      SNOWLINK_OIDC_CLIENT_ID:
      SNOWLINK_OIDC_CLIENT_SECRET:
      SNOWLINK_OIDC_ISSUER:
      SNOWLINK_OIDC_USER_GROUP:
      SNOWLINK_PASSWORD_LOGIN:
      SNOWLINK_REDIRECT_MAX_AGE:
      SNOWLINK_WEBHOOK_NETWORKS:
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

# Fixed, so that the gateway's address is known.
networks:
  default:
    ipam:
      config:
        - subnet: ${NETWORK_PREFIX:-10.213.80}.0/24
          gateway: ${NETWORK_PREFIX:-10.213.80}.1

volumes:
  data:
