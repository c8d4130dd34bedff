# terasweep with OpenMPI; see docs/clusters.md. BASE may be any image of Debian 12 or later.
#
#   podman build -t terasweep .
ARG BASE=docker.io/library/debian:bookworm-slim

# Debian's Go is too old to build the project, but it can fetch and verify a newer one.
FROM ${BASE} AS toolchain
ARG GO_VERSION=1.26.8
RUN apt-get update -qq \
    && apt-get install -y -qq --no-install-recommends ca-certificates golang-go >/dev/null \
    && toolchain="golang.org/toolchain@v0.0.1-go${GO_VERSION}.linux-$(go env GOARCH)" \
    && go mod download "$toolchain" \
    && cp -r "$(go env GOMODCACHE)/$toolchain" /opt/go \
    && chmod -R u+w /opt/go && chmod -R +x /opt/go/bin /opt/go/pkg/tool \
    && find /opt/go -name _go.mod -execdir cp _go.mod go.mod ';'

# The checkout, built. `make test-container` runs the tests in this stage.
FROM ${BASE} AS build
COPY --from=toolchain /opt/go /opt/go
ENV PATH=/opt/go/bin:$PATH GOFLAGS="-trimpath -buildvcs=false"
WORKDIR /src
COPY scripts/setup.sh scripts/
COPY scripts/packages/build.txt scripts/packages/
RUN scripts/setup.sh build && apt-get install -y -qq --no-install-recommends make python3 >/dev/null
COPY . .
RUN go mod download && make build
# The image that users run needs only the packages whose libraries the binary loads, at its start or on first use.
RUN { ldd bin/terasweep | awk '$3 ~ /^\// { print $3 }'; for l in netcdf mfhdfalt proj; do cc -print-file-name=lib$l.so; done; } \
    | xargs realpath | sed 's|^/usr|*|' | xargs dpkg-query --search | cut -d: -f1 | sort -u >/libraries.txt

FROM ${BASE}
COPY --from=build /libraries.txt /tmp/
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive xargs -a /tmp/libraries.txt apt-get install -y -qq --no-install-recommends \
    ca-certificates nco openmpi-bin rsync >/dev/null \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb /tmp/libraries.txt
COPY --from=build /src/bin/terasweep /usr/local/bin/
# A container's user is often root, and may not read the memory of its other processes.
ENV OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_btl_vader_single_copy_mechanism=none
WORKDIR /data
CMD ["terasweep", "--help"]
