# Copy to .github/workflows/. It expects imgcheck's repository as a submodule at tools/imgcheck.
name: GPU gate
on: pull_request
jobs:
  imgcheck:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - run: docker build -t app .
      - uses: ./tools/imgcheck
        with:
          sources: docker-daemon:app
          fleet: fleet.toml
          waivers: waivers.toml
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: imgcheck
          path: imgcheck.*
