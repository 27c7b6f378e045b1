# Checks the repository's MIR files, and fails on findings that are not known.
name: gcnfuzz

on: pull_request

permissions:
  contents: read

env:
  # Where to get gcnfuzz, pinned to a commit.
  GCNFUZZ_URL: git+https://github.com/OWNER/gcnfuzz.git@COMMIT
  # `embedded`, or the path of an llc that a step of yours builds.
  LLVM: embedded
  MIR_FOLDER: tests
  KNOWN: known-findings.yaml

concurrency:
  group: gcnfuzz-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install
        run: pip install "$GCNFUZZ_URL"
      # To fail only on what the change brings in, also build the base and add --against.
      - name: Check
        run: >-
          gcnfuzz check --llvm "$LLVM" --known "$KNOWN"
          --junit gcnfuzz-out/junit.xml --out gcnfuzz-out/reduced "$MIR_FOLDER"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: gcnfuzz
          path: gcnfuzz-out
