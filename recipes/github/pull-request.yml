# Judges each pull request against the history that nightly.yml records.
name: Benchmark
on: pull_request

permissions:
  contents: read
  pull-requests: write

# A job for an older push must not overwrite the comment of a newer one.
concurrency:
  group: benchmark-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-latest # your benchmark runner
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # so that the baseline ends at the merge base
      - run: ./benchmark.sh results # yours: any tool that leaves its results in this folder
      - uses: your-org/tokgate@main # your copy of tokgate: see "Setting up" in its docs/ci.md
        with:
          candidate: results
          allow: no-baseline # remove once the history has a run
