name: Set up
description: Installs what the test scripts cannot fetch by themselves.

inputs:
  node:
    description: The version of Node.js
    default: '22'

runs:
  using: composite
  steps:
    - uses: actions/setup-node@v5
      with:
        node-version: ${{ inputs.node }}
        cache: npm
    - uses: mamba-org/setup-micromamba@v2
      with:
        init-shell: none
    # Ubuntu forbids the user namespaces that the sandbox is made of.
    - if: runner.os == 'Linux'
      shell: bash
      run: |
        sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
        sudo apt-get update
        sudo apt-get install -y bubblewrap fonts-noto-cjk
