# A copy of an AWS inventory for auditors:
#
#   awsrel-pg transform examples/redact.yml --to-schema auditors --dry-run
#   awsrel-pg transform examples/redact.yml --to-schema auditors
kind: transformer
spec:
  name: auditors
  path: cloudquery/basic
  spec:
    transformations:
      # Tags name people and projects. Equal tags still give equal hashes.
      - kind: obfuscate_columns
        columns: [tags]

      # Environment variables often hold passwords, and the download link is signed.
      - kind: remove_columns
        tables: [aws_lambda_functions]
        columns: [configuration.Environment.Variables, code.Location]

      # Of a task definition, keep what it is and which images it runs.
      - kind: obfuscate_columns_except
        tables: [aws_ecs_task_definitions]
        columns: [account_id, region, arn, family, revision, "container_definitions.#.Image"]

      - kind: add_current_timestamp_column
        name: published_at
