FROM rust:1.95-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
# curl is for the health check; the certificates are for TLS to Postgres and Redis.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 10001 --home-dir /data --create-home snowlink
COPY --from=build /source/target/release/snowlink /usr/local/bin/
USER 10001
WORKDIR /data
# Without DATABASE_URL, the SQLite file is made here.
VOLUME /data
ENV SNOWLINK_LISTEN=0.0.0.0:8080
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=3s --start-period=10s \
    CMD ["curl", "--fail", "--silent", "http://127.0.0.1:8080/-/healthy"]
ENTRYPOINT ["snowlink"]
