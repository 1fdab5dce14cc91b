name: Datasets
on: [push, pull_request]

permissions:
  contents: read
  security-events: write

jobs:
  lint:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          lfs: true
      # In your own repository, name this one instead: OWNER/dsvalidate@REVISION
      - uses: ./
        with:
          paths: sample_data/coco/healthy
          fail-on: warning
          report: dsvalidate.sarif
      - uses: github/codeql-action/upload-sarif@v3
        if: ${{ !cancelled() && hashFiles('dsvalidate.sarif') != '' }}
        with:
          sarif_file: dsvalidate.sarif
