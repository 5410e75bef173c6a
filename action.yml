name: Stillholds
description: Finds dead names in CLAUDE.md, AGENTS.md and other agent rules files, and checks stored claims.
branding:
  icon: check-circle
  color: green

inputs:
  base:
    description: A branch or commit. What is dead or stale there too does not fail the step.
    default: ${{ github.event.pull_request.base.sha }}
  strict:
    description: With "true", doubtful names and suspect claims fail the step too.
    default: "false"
  sarif-file:
    description: Where to write the findings on rules files as SARIF, for code scanning.
    default: ""
  working-directory:
    description: The checkout to look at.
    default: "."

runs:
  using: composite
  steps:
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs reach the script only as variables, so none of them can become a command.
      env:
        STILLHOLDS_BASE: ${{ inputs.base }}
        STILLHOLDS_STRICT: ${{ inputs.strict }}
        STILLHOLDS_SARIF_FILE: ${{ inputs.sarif-file }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh"
