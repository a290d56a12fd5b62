# From the repository's root: docker build -f infra/deploy/Dockerfile -t linkmill .
FROM rust:1.100-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/source/target \
    cargo build --release --locked && cp target/release/linkmill /linkmill && mkdir -m 700 /data

# The C library and the public root certificates, and no shell.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /linkmill /usr/local/bin/linkmill
COPY --from=build --chown=65532:65532 /data /data
USER 65532:65532
ENV LINKMILL_LISTEN=0.0.0.0:8080 LINKMILL_DATA_DIR=/data LINKMILL_LOG_FORMAT=json
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/linkmill"]
CMD ["serve"]
