name: codeaudit
description: Find AI-written code in a pull request or push, above all code nobody declared.
branding:
  icon: search
  color: gray-dark

inputs:
  fail-on:
    description: Fail on declared, undeclared or any AI-written code. By default, as configured, else on nothing.
    default: ""
  false-alarm-rate:
    description: The share of human-written changes that may get a finding (0.1%, 1% or 5%).
    default: ""
  config:
    description: A settings file, in place of the repository's. Read from the target branch.
    default: ""
  model:
    description: A model, in place of the bundled one. Read from the target branch.
    default: ""
  curvature:
    description: Add a language model's second opinion, fast or perturb. It changes no verdict, and installs PyTorch.
    default: ""
  curvature-model:
    description: The surrogate, as a Hugging Face name or the preset paper.
    default: ""
  curvature-budget:
    description: How many of the least certain groups to measure, or 0 for all.
    default: ""
  curvature-gamma:
    description: The share of a group's tokens that is left unscored.
    default: ""
  curvature-infiller:
    description: For perturb, the model that refills lines.
    default: ""
  curvature-masked-lines:
    description: For perturb, how many lines to mask.
    default: ""
  curvature-perturbations:
    description: For perturb, how many refills of each group.
    default: ""
  upload-sarif:
    description: Upload the findings of a pull request or an audit to code scanning.
    default: "true"
  comment:
    description: Keep one comment with the report on the pull request.
    default: "false"
  label:
    description: A label to keep on pull requests with declared or likely AI-written code.
    default: ""
  declare-label:
    description: The label that declares a whole pull request as AI-written.
    default: ai-assisted
  declare-checkbox:
    description: The text of the box that, when ticked, declares a whole pull request.
    default: This change contains AI-written code
  overrule-label:
    description: The label with which a maintainer sets the findings aside.
    default: codeaudit-overrule
  baseline:
    description: For a scheduled or manual run, which audits the whole tree, a file of accepted findings.
    default: ""
  cache:
    description: Cache the installation between runs.
    default: "true"
  path:
    description: Where the repository is checked out.
    default: .
  token:
    description: For fetching history, and for the comment and the labels. The upload always uses the job's own.
    default: ${{ github.token }}

outputs:
  verdict:
    description: likely-ai, declared, too-small or no-signal.
    value: ${{ steps.scan.outputs.verdict }}
  findings:
    description: The number of undeclared findings.
    value: ${{ steps.scan.outputs.findings }}
  declared:
    description: Whether the change has a declaration.
    value: ${{ steps.scan.outputs.declared }}
  passed:
    description: Whether the policy holds.
    value: ${{ steps.scan.outputs.passed }}
  sarif-file:
    description: The path of the SARIF report.
    value: ${{ steps.scan.outputs.sarif-file }}
  json-file:
    description: The path of the JSON report.
    value: ${{ steps.scan.outputs.json-file }}

# Nested actions are pinned by commit, since a policy that demands this covers them too.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
      with:
        python-version: "3.12"
        update-environment: false

    # hashFiles cannot see outside the workspace.
    - id: sums
      name: Name the dependencies and the source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        dependencies=$(git hash-object --stdin < pyproject.toml)
        # tail prints each file after its name.
        source=$(find pyproject.toml codeaudit models -type f ! -name '*.pyc' ! -name '*.tsv' -print0 | LC_ALL=C sort -z | xargs -0 tail -n +1 | git hash-object --stdin)
        printf 'dependencies=%s\nsource=%s\n' "$dependencies" "$source" >> "$GITHUB_OUTPUT"

    # Any job of a fork's pull request could have written to its cache.
    - if: inputs.cache == 'true' && !github.event.pull_request.head.repo.fork
      uses: actions/cache@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/codeaudit-env
        key: codeaudit-${{ runner.os }}-${{ runner.arch }}-${{ steps.python.outputs.python-path }}-${{ steps.sums.outputs.dependencies }}${{ inputs.curvature }}-${{ steps.sums.outputs.source }}
        restore-keys: codeaudit-${{ runner.os }}-${{ runner.arch }}-${{ steps.python.outputs.python-path }}-${{ steps.sums.outputs.dependencies }}${{ inputs.curvature }}-

    # -I, and a directory of its own, keep Python from importing anything that the change adds.
    # Outside GitHub's own images, this Python finds its library only through LD_LIBRARY_PATH.
    - name: Install codeaudit
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        CURVATURE: ${{ inputs.curvature }}
        SOURCE: ${{ steps.sums.outputs.source }}
      run: |
        installed="codeaudit-env/installed-$SOURCE${CURVATURE:+-curvature}"
        if [ -x codeaudit-env/bin/python ] && [ -e "$installed" ]; then exit 0; fi
        rm -f codeaudit-env/installed-*
        export LD_LIBRARY_PATH="${PYTHON%/*}/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        [ -x codeaudit-env/bin/python ] || "$PYTHON" -I -m venv --clear codeaudit-env
        codeaudit-env/bin/python -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH${CURVATURE:+[curvature]}"
        touch "$installed"

    - id: scan
      name: Scan
      shell: bash
      working-directory: ${{ inputs.path }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_FALSE_ALARM_RATE: ${{ inputs.false-alarm-rate }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_CURVATURE: ${{ inputs.curvature }}
        INPUT_CURVATURE_MODEL: ${{ inputs.curvature-model }}
        INPUT_CURVATURE_BUDGET: ${{ inputs.curvature-budget }}
        INPUT_CURVATURE_GAMMA: ${{ inputs.curvature-gamma }}
        INPUT_CURVATURE_INFILLER: ${{ inputs.curvature-infiller }}
        INPUT_CURVATURE_MASKED_LINES: ${{ inputs.curvature-masked-lines }}
        INPUT_CURVATURE_PERTURBATIONS: ${{ inputs.curvature-perturbations }}
        INPUT_UPLOAD_SARIF: ${{ inputs.upload-sarif }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_LABEL: ${{ inputs.label }}
        INPUT_DECLARE_LABEL: ${{ inputs.declare-label }}
        INPUT_DECLARE_CHECKBOX: ${{ inputs.declare-checkbox }}
        INPUT_OVERRULE_LABEL: ${{ inputs.overrule-label }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/*}/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$RUNNER_TEMP/codeaudit-env/bin/python" -I -m codeaudit action

    - id: upload
      if: ${{ !cancelled() && steps.scan.outputs.upload == 'true' }}
      continue-on-error: true
      uses: github/codeql-action/upload-sarif@1fc58d04a4d4374f921bdac573c3811c240f9c26 # v4.39.2
      with:
        sarif_file: ${{ steps.scan.outputs.upload-file }}
        checkout_path: ${{ steps.scan.outputs.upload-checkout }}
        ref: ${{ steps.scan.outputs.ref }}
        sha: ${{ steps.scan.outputs.sha }}

    - if: ${{ !cancelled() && steps.upload.outcome == 'failure' }}
      name: Explain the failed upload
      shell: bash
      run: |
        echo "::warning title=codeaudit::The SARIF report was not uploaded; the scan is unaffected. Uploading needs 'security-events: write' and code scanning. Set 'upload-sarif: false' to skip it."
