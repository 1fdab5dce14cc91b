# Attaches the wheel to a tag's release, where scripts/fetch-wheel looks for it.
name: Release
on:
  push:
    tags: ["v*"]

permissions:
  contents: write

jobs:
  wheel:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Check that the tag names the version
        run: grep -F "project(dsvalidate VERSION ${GITHUB_REF_NAME#v} " CMakeLists.txt
      - uses: mamba-org/setup-micromamba@v2
      - name: Make the wheel
        run: scripts/package wheel
      - name: Try it
        run: DSVALIDATE_WHEEL=$(echo dist/*.whl) scripts/launch lint sample_data/yolo/healthy
      - name: Make the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --notes "See CHANGELOG.md." dist/*.whl dist/SHA256SUMS dist/SOURCES
