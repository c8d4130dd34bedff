name: container

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  multi-rank:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - name: Build the image and run the multi-rank tests in it
        run: make test-container BASE=docker.io/library/debian:bookworm-slim
