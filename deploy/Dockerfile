# From the repository's root: docker build --file deploy/Dockerfile --tag campaign-ledger .
# The image speaks plain HTTP. Publish its port on loopback only, or put a TLS proxy before it.
FROM rust:1.95-trixie AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked && mkdir -p /out/data /out/backups && cp target/release/campaign-ledger /out/

FROM gcr.io/distroless/cc-debian13:nonroot
COPY --from=build /out/campaign-ledger /usr/local/bin/
COPY --from=build --chown=65532:65532 /out/data /data
COPY --from=build --chown=65532:65532 /out/backups /backups
USER 65532:65532
ENV CAMPAIGN_LEDGER_DATA_DIR=/data CAMPAIGN_LEDGER_BACKUP_DIR=/backups CAMPAIGN_LEDGER_LISTEN=0.0.0.0:7420
# The root may be read-only, and `verify --checkpoint` needs a temporary file.
ENV TMPDIR=/data
VOLUME ["/data", "/backups"]
EXPOSE 7420
HEALTHCHECK CMD ["campaign-ledger", "health"]
ENTRYPOINT ["campaign-ledger"]
CMD ["serve"]
