# Checks the repository's MIR and IR files, and fails on findings that are not known.
# GitHub runs the pull request's own copy of this file: protect it with CODEOWNERS or a ruleset.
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
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
          fetch-depth: 2
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - name: Install
        run: pip install "$GCNFUZZ_URL"
      # The checkout is a merge, whose first parent is the base branch.
      - name: Take the known findings from the base branch
        run: git show "HEAD^1:$KNOWN" > "$RUNNER_TEMP/known.yaml"
      # With --config, the pull request's gcnfuzz.toml is not read.
      # To fail only on what the change brings in, also build the base and add --against.
      - name: Check
        run: >-
          gcnfuzz check --config /dev/null --llvm "$LLVM" --known "$RUNNER_TEMP/known.yaml"
          --junit "$RUNNER_TEMP/gcnfuzz/junit.xml" --out "$RUNNER_TEMP/gcnfuzz/reduced"
          "$MIR_FOLDER"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: gcnfuzz
          path: ${{ runner.temp }}/gcnfuzz
