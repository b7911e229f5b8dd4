name: mcp-conform
description: Judge whether an MCP server follows the protocol, and fail the job if it does not.
branding:
  icon: check-circle
  color: green

inputs:
  command:
    description: The command of a stdio server. It is split into words at blanks outside quotes, and no shell reads it.
  url:
    description: The URL of an HTTP server.
  start:
    description: A shell command that launches the server of the URL. It is stopped afterwards.
  baseline:
    description: A file of known failures, which do not fail the job.
  contract:
    description: A file that records what the server offers. A change that breaks its callers fails the job.
  args:
    description: Further flags of `mcp-conform run`, split into words like the command.
  working-directory:
    description: The folder in which the server runs, relative paths start and mcp-conform.yaml is looked for.
    default: .

outputs:
  verdict:
    description: '`pass`, `fail`, or `error` if there is no verdict.'
    value: ${{ steps.judge.outputs.verdict || 'error' }}
  report-directory:
    description: The folder of all reports. Like their paths, it is empty if none was written.
    value: ${{ steps.judge.outputs.report-directory }}
  json-report:
    description: The path of the JSON report.
    value: ${{ steps.judge.outputs.json-report }}
  junit-report:
    description: The path of the JUnit report.
    value: ${{ steps.judge.outputs.junit-report }}
  sarif-report:
    description: The path of the SARIF log.
    value: ${{ steps.judge.outputs.sarif-report }}
  markdown-report:
    description: The path of the Markdown report.
    value: ${{ steps.judge.outputs.markdown-report }}
  html-report:
    description: The path of the HTML report.
    value: ${{ steps.judge.outputs.html-report }}
  badge-report:
    description: The path of the SVG badge.
    value: ${{ steps.judge.outputs.badge-report }}

runs:
  using: composite
  steps:
    - id: find
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/internal/cli/action/install.sh" find

    - id: cache
      if: steps.find.outputs.key
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/mcp-conform-bin
        key: ${{ steps.find.outputs.key }}

    - if: steps.find.outputs.key && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      env:
        KEY: ${{ steps.find.outputs.key }}
      run: bash "$GITHUB_ACTION_PATH/internal/cli/action/install.sh" build "$KEY"

    # Saved here and not when the job ends: a red job saves it too, and the server has not yet run.
    - if: steps.find.outputs.key && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/mcp-conform-bin
        key: ${{ steps.find.outputs.key }}

    - id: judge
      shell: bash
      # An expression in the script would become code. In the environment it stays data.
      env:
        MCP_CONFORM_ACTION_COMMAND: ${{ inputs.command }}
        MCP_CONFORM_ACTION_URL: ${{ inputs.url }}
        MCP_CONFORM_ACTION_START: ${{ inputs.start }}
        MCP_CONFORM_ACTION_BASELINE: ${{ inputs.baseline }}
        MCP_CONFORM_ACTION_CONTRACT: ${{ inputs.contract }}
        MCP_CONFORM_ACTION_ARGS: ${{ inputs.args }}
        MCP_CONFORM_ACTION_WORKING_DIRECTORY: ${{ inputs.working-directory }}
      run: exec "$RUNNER_TEMP/mcp-conform-bin/mcp-conform" github-action
