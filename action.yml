name: imgcheck
description: Fails when an image would not run on the GPUs and drivers of a fleet
inputs:
  sources:
    description: What to check, one to a line, such as docker://example.com/team/app:1
  workloads:
    description: Kubernetes manifests to check in place of sources, with ; between files or directories
  assume-driver:
    description: A driver to judge every node with, such as 590
  fleet:
    description: A fleet file
  targets:
    description: Targets with ; between them, such as "t4;a100,driver=535"
  uses:
    description: The features that the job uses, with ; between them, such as "torch;torch.compile"
  waivers:
    description: A waiver file
  fail-on:
    description: error, warning or never
    default: error
runs:
  using: composite
  steps:
    - name: Identify this version of imgcheck
      id: version
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find CMakeLists.txt cmake fatbin kernels matrices src -type f | sort | xargs cat | sha256sum)
        echo "key=imgcheck-$ImageOS-$RUNNER_ARCH-${hash%% *}" >>"$GITHUB_OUTPUT"
    - uses: actions/cache/restore@v4
      id: cache
      with:
        path: ~/.cache/imgcheck-program
        key: ${{ steps.version.outputs.key }}
    - name: Build imgcheck
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        "$GITHUB_ACTION_PATH/scripts/run" --version
        install -D "$GITHUB_ACTION_PATH/build/imgcheck" ~/.cache/imgcheck-program/imgcheck
    # This comes before the check, since a job that fails saves no cache at its end.
    - uses: actions/cache/save@v4
      if: steps.cache.outputs.cache-hit != 'true'
      with:
        path: ~/.cache/imgcheck-program
        key: ${{ steps.version.outputs.key }}
    - name: Check
      shell: bash
      env:
        SOURCES: ${{ inputs.sources }}
        IMGCHECK_WORKLOADS: ${{ inputs.workloads }}
        IMGCHECK_ASSUME_DRIVER: ${{ inputs.assume-driver }}
        IMGCHECK_FLEET: ${{ inputs.fleet }}
        IMGCHECK_TARGET: ${{ inputs.targets }}
        IMGCHECK_USES: ${{ inputs.uses }}
        IMGCHECK_WAIVERS: ${{ inputs.waivers }}
        IMGCHECK_FAIL_ON: ${{ inputs.fail-on }}
      run: |
        [[ -n $IMGCHECK_WORKLOADS && -z $SOURCES ]] || export IMGCHECK_SOURCES=-
        ~/.cache/imgcheck-program/imgcheck --output "markdown=$GITHUB_STEP_SUMMARY" \
          --output sarif=imgcheck.sarif --output html=imgcheck.html <<<"$SOURCES"
