# The program, from the Debian package. The base must be the release that the package was made on.
#   scripts/package deb && podman build --file Containerfile --tag dsvalidate dist
ARG BASE=debian:12-slim
FROM ${BASE}

COPY dsvalidate_*.deb /tmp/
# The font is for the names that `show` draws.
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends /tmp/dsvalidate_*.deb fonts-dejavu-core \
 && rm -rf /tmp/dsvalidate_*.deb /var/lib/apt/lists/* /var/cache/apt/archives/*.deb

WORKDIR /data
ENTRYPOINT ["dsvalidate"]
CMD ["lint"]
