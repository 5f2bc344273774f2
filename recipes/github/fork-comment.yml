# Posts the comment that a fork's read-only token could not. This job has a
# writing token, so it never checks out or runs the pull request's code.
name: Benchmark comment
on:
  workflow_run:
    workflows: [Benchmark]
    types: [completed]

permissions:
  actions: read
  pull-requests: write

jobs:
  comment:
    if: >-
      github.event.workflow_run.event == 'pull_request' &&
      github.event.workflow_run.conclusion != 'cancelled' &&
      (github.event.workflow_run.head_repository.full_name != github.repository ||
       github.event.workflow_run.actor.login == 'dependabot[bot]')
    runs-on: ubuntu-latest
    steps:
      - uses: your-org/tokgate@main # your copy of tokgate; with no candidate, this only installs it
      - uses: actions/download-artifact@v7
        with:
          name: tokgate-default
          path: ${{ runner.temp }}/report
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - run: tokgate comment "$RUNNER_TEMP/report"
        env:
          GITHUB_TOKEN: ${{ github.token }}
