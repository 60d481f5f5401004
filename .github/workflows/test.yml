name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
      - run: rustup update stable && rustup default stable
      # Without conda, set-up compiles some of the tools.
      - uses: actions/cache@v5
        with:
          path: .tools
          key: test-tools-${{ runner.os }}-${{ hashFiles('Cargo.lock', 'scripts/setup') }}
      - run: scripts/test

  install:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - run: rustup update stable && rustup default stable
      - run: scripts/test-install
