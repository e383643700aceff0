# For nvidia/cuda and NGC images, whose own ENTRYPOINT must stay: it turns on forward compatibility.
#   docker build -f docker/nvidia.Dockerfile --build-arg BASE=my-image docker
ARG BASE
ARG IMGCHECK=imgcheck
FROM $IMGCHECK AS checker
FROM $BASE
COPY --from=checker /usr/local/bin/imgcheck /usr/local/bin/imgcheck
COPY zz-imgcheck.sh /opt/nvidia/entrypoint.d/
RUN ["imgcheck", "prepare"]
