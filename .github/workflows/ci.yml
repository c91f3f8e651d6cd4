# CONTRIBUTING.md says which parts run where, and why. GitHub sets CI=true, so a part that cannot run fails.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 22, cache: npm }
      - run: npm test -- lint format types layers

  # With no editor installed and no micromamba on PATH, the suite downloads desktop VS Code.
  desktop:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 22, cache: npm }
      - if: runner.os == 'Linux'
        run: xvfb-run --auto-servernum npm test -- editor
      - if: runner.os != 'Linux'
        run: npm test -- editor

  node:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 22, cache: npm }
      - name: Install bubblewrap, and allow the user namespaces that it needs
        if: runner.os == 'Linux'
        run: sudo apt-get install --yes bubblewrap && sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      # Not through npm: in PowerShell, it can take an option after `--` for its own.
      - run: node scripts/test.mjs --full build unit files workspace trials cli package langgraph
      - if: runner.os == 'Windows' && !cancelled()
        run: node node_modules/mocha/bin/mocha.js --timeout 300s "test/windows/*.test.ts"

  servers:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 22, cache: npm }
      - name: Install micromamba, which fetches code-server and Redis
        uses: mamba-org/setup-micromamba@v2
      - run: sudo apt-get install --yes bubblewrap && sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      - run: npm test -- journeys chat-journeys stores tool-servers
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: screenshots
          path: .cache/screenshots/
          include-hidden-files: true
          if-no-files-found: ignore

  large:
    strategy:
      fail-fast: false
      matrix:
        part: [agents, databases, llama]
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 22, cache: npm }
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo apt-get install --yes bubblewrap && sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      - run: npm test -- ${{ matrix.part }}
