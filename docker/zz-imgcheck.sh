#!/bin/sh
# NVIDIA's entrypoint sources the scripts of /opt/nvidia/entrypoint.d in order, so this one comes
# last. `exit` ends the entrypoint itself, and the command does not start.
imgcheck -- true || exit
