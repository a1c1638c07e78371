name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  desktop:
    name: ${{ matrix.os }}, VS Code ${{ matrix.vscode }}, Node ${{ matrix.node }}
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        # The newest, and the oldest that package.json allows.
        vscode: [stable, 1.104.0]
        include:
          - { vscode: stable, node: 22 }
          - { vscode: 1.104.0, node: 20 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      BREAD_VSCODE: ${{ matrix.vscode }}
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/set-up
        with:
          node: ${{ matrix.node }}
      - if: runner.os == 'Linux'
        run: xvfb-run --auto-servernum npm test -- unit host
      - if: runner.os != 'Linux'
        run: npm test -- unit host
      - if: runner.os == 'Windows' && !cancelled()
        run: npx vitest run --config test/wine/vitest.config.mjs test/wine/

  browser:
    name: ${{ matrix.name }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - name: Checks and end-to-end
            command: npm test -- format lint types unused duplicates e2e
          - name: End-to-end on a recent VS Code
            command: npm run test:current -- e2e
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/set-up
      - run: ${{ matrix.command }}
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: screenshots-${{ strategy.job-index }}
          path: .cache/screenshots
          include-hidden-files: true
