# Checks the image against the host at every start, then becomes the command.
#   docker build -f docker/entrypoint.Dockerfile --build-arg BASE=my-image .
ARG BASE
ARG IMGCHECK=imgcheck
FROM $IMGCHECK AS checker
FROM $BASE
COPY --from=checker /usr/local/bin/imgcheck /usr/local/bin/imgcheck
# This comes after the last install. What changes later is read at each start.
RUN ["imgcheck", "prepare"]
ENTRYPOINT ["imgcheck", "--"]
CMD ["python3", "train.py"]
