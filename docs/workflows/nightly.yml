# A campaign in shards, and one report of them all. A shard fails on findings that are not known.
name: gcnfuzz nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  # Where to get gcnfuzz, pinned to a commit.
  GCNFUZZ_URL: git+https://github.com/OWNER/gcnfuzz.git@COMMIT
  # `embedded`, or the path of an llc that a step of yours builds.
  LLVM: embedded
  KNOWN: known-findings.yaml
  DURATION: 1h

jobs:
  campaign:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      SHARD: ${{ matrix.shard }}
      SHARDS: ${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - name: Install
        run: pip install "$GCNFUZZ_URL"
      # To use the repository's settings, give --config gcnfuzz.toml instead.
      # The shards share a seed, which is new each night.
      - name: Run
        run: >-
          gcnfuzz run --config /dev/null --llvm "$LLVM" --known built-in --known "$KNOWN"
          --time "$DURATION" --seed "$GITHUB_RUN_ID" --shard "$SHARD/$SHARDS" --out campaign
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: campaign
          overwrite: true

  report:
    needs: campaign
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - name: Install
        run: pip install "$GCNFUZZ_URL"
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
      - name: Report
        run: gcnfuzz report shard-* -o report.html
      - uses: actions/upload-artifact@v7
        with:
          name: report
          path: report.html
          overwrite: true
