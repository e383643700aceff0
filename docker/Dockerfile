# imgcheck as an image, to run or to COPY --from. After scripts/release:
#   docker build -f docker/Dockerfile -t imgcheck dist        # dist/aarch64 for Arm
ARG BASE=docker.io/library/debian:12-slim
FROM $BASE
RUN test -f /etc/ssl/certs/ca-certificates.crt \
    || { apt-get update && apt-get install -y --no-install-recommends ca-certificates; }
COPY imgcheck /usr/local/bin/imgcheck
ENTRYPOINT ["imgcheck"]
