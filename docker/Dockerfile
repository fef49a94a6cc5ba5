# From the checkout's root:
#   docker build -f docker/Dockerfile -t skiff .
# or, to pack a binary that was built on the host and pull nothing:
#   scripts/compile.sh --static && docker build -f docker/Dockerfile -t skiff --target prebuilt .
ARG GO_IMAGE=golang:1.26-bookworm
ARG RUNTIME_IMAGE=scratch

FROM scratch AS empty
WORKDIR /empty

FROM ${RUNTIME_IMAGE} AS runtime
# A new volume takes the owner of the folder that it covers.
COPY --from=empty --chown=65532:65532 /empty /var/lib/skiff
COPY --from=empty --chown=65532:65532 /empty /var/lib/skiff-secrets
COPY --from=empty --chown=65532:65532 /empty /var/lib/skiff-backups
COPY --from=empty --chown=65532:65532 /empty /tmp
COPY configs/production.toml /etc/skiff/skiff.toml
ENV SKIFF_CONFIG=/etc/skiff/skiff.toml SKIFF_METRICS_LISTEN=0.0.0.0:9420
USER 65532:65532
WORKDIR /tmp
VOLUME /var/lib/skiff
EXPOSE 8080 7420 9420
HEALTHCHECK --interval=5s --timeout=4s --start-period=30s CMD ["skiff", "ready"]
ENTRYPOINT ["skiff"]
CMD ["serve"]

FROM runtime AS prebuilt
COPY bin/skiff-static /usr/bin/skiff

FROM ${GO_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
RUN scripts/compile.sh --static

FROM runtime AS skiff
COPY --from=build /src/bin/skiff-static /usr/bin/skiff
