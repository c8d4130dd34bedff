name: long tests

on:
  schedule:
    - cron: "17 3 * * 0"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  long:
    runs-on: ubuntu-24.04
    timeout-minutes: 240
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      # Root may make the namespaces that the tests of several nodes and of Slurm need.
      - name: Run all tests, the long ones too
        run: sudo --preserve-env env PATH="$PATH" make test-long
