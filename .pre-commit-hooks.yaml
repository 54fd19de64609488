- id: codeaudit
  name: codeaudit
  description: Report AI-written code in the staged changes.
  entry: codeaudit hook run pre-commit
  language: python
  stages: [pre-commit]
  pass_filenames: false
  always_run: true
  verbose: true
  minimum_pre_commit_version: "3.2.0"

- id: codeaudit-commit-msg
  name: codeaudit
  description: Judge the staged changes together with the commit message.
  entry: codeaudit hook run commit-msg
  language: python
  stages: [commit-msg]
  pass_filenames: true
  always_run: true
  verbose: true
  minimum_pre_commit_version: "3.2.0"

- id: codeaudit-pre-push
  name: codeaudit
  description: Judge what a push adds to a branch, as one change.
  entry: codeaudit hook run pre-push
  language: python
  stages: [pre-push]
  pass_filenames: false
  always_run: true
  verbose: true
  minimum_pre_commit_version: "3.2.0"

- id: codeaudit-prepare-commit-msg
  name: codeaudit
  description: Add the trailer that declares an agent, when one runs the commit.
  entry: codeaudit hook run prepare-commit-msg
  language: python
  stages: [prepare-commit-msg]
  pass_filenames: true
  always_run: true
  verbose: true
  minimum_pre_commit_version: "3.2.0"
