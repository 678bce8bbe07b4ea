# A GitHub Actions workflow that comments on each pull request with what its Terraform plan would break, and fails if
# anything would. Copy it to .github/workflows/. docs/operations.md has the grants for a role that can only read.
name: Terraform plan
on: pull_request

permissions:
  contents: read
  id-token: write # to assume the AWS role
  pull-requests: write # to comment

jobs:
  plan:
    # GitHub gives no secrets to a pull request from a fork.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest # or a runner of your own, if only that can reach the database
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.TERRAFORM_READ_ONLY_ROLE_ARN }}
          aws-region: us-east-1
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false # It would add its own lines to the JSON, and copy the plan's secrets to step outputs.
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install awsrel-pg # Pin the version that builds your graph.

      - name: Plan
        # A role that only reads cannot lock the state.
        run: |
          terraform init -input=false
          terraform plan -input=false -lock=false -out="$RUNNER_TEMP/tfplan"

      - name: Check the plan against the graph
        env:
          AWSREL_DSN: ${{ secrets.AWSREL_READ_ONLY_DSN }}
        shell: bash # for pipefail
        # The JSON holds secrets in clear, so it is never saved.
        run: |
          terraform show -json "$RUNNER_TEMP/tfplan" |
            awsrel-pg plan - --check --format markdown | tee "$RUNNER_TEMP/comment.md" >> "$GITHUB_STEP_SUMMARY"

      - name: Comment
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        # An earlier comment must not stand as the answer for a plan that was not checked.
        run: |
          test -s "$RUNNER_TEMP/comment.md" || echo "### awsrel-pg: the plan was not checked" > "$RUNNER_TEMP/comment.md"
          gh pr comment "$NUMBER" --body-file "$RUNNER_TEMP/comment.md" --edit-last --create-if-none
