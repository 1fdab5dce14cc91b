name: dsvalidate
description: Check detection and pose datasets, with annotations and a job summary.
branding:
  icon: check-square
  color: green

inputs:
  paths:
    description: What to check, one a line. The default is the config file's datasets, or the whole folder.
    default: ""
  config:
    description: The config file. The default is the nearest dsvalidate.yaml.
    default: ""
  baseline:
    description: A file of accepted findings.
    default: ""
  fail-on:
    description: The least severity that fails the step (error, warning, note or never).
    default: ""
  report:
    description: Also write a report here, in the format that its extension names, such as .sarif.
    default: ""
  working-directory:
    description: The folder to run in.
    default: .
  wheel:
    description: The path or URL of a wheel to run. The default is dsvalidate on the PATH, or else this revision's.
    default: ""

runs:
  using: composite
  steps:
    - id: fetch
      name: Install dsvalidate
      shell: bash
      env:
        DSVALIDATE_WHEEL: ${{ inputs.wheel || env.DSVALIDATE_WHEEL }}
        DSVALIDATE_REPOSITORY: ${{ github.action_repository && format('{0}/{1}', github.server_url, github.action_repository) }}
      run: '"$GITHUB_ACTION_PATH/scripts/github-action" fetch'
    # The next three are for a revision that has no wheel.
    - name: Restore the build
      if: steps.fetch.outputs.key
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/dsvalidate-bin
        key: ${{ steps.fetch.outputs.key }}
    - id: build
      name: Build dsvalidate
      if: steps.fetch.outputs.key
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/github-action" build'
    # Saved before the check, because a cache is otherwise kept only when the job passes.
    - name: Save the build
      if: steps.build.outputs.built == 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/dsvalidate-bin
        key: ${{ steps.fetch.outputs.key }}
    - name: Check the datasets
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_REPORT: ${{ inputs.report }}
      run: '"$GITHUB_ACTION_PATH/scripts/github-action" lint'
