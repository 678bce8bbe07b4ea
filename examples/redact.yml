# A copy of an AWS inventory that holds none of its known secrets:
#
#   awsrel-pg transform examples/redact.yml --to-schema auditors --dry-run
#   awsrel-pg transform examples/redact.yml --to-schema auditors
#
# To hide more, add steps like the last two, which are commented out. If what they hide also stands somewhere else,
# transform refuses, and prints the steps that hide it there too.
kind: transformer
spec:
  name: auditors
  path: cloudquery/basic
  spec:
    transformations:
      # Environment variables, user data, keys, stack parameters, signed URLs, external ids and the like.
      - kind: obfuscate_sensitive_columns

      - kind: add_current_timestamp_column
        name: published_at

      # Tags name people and projects. Equal tags still give equal hashes.
      # - kind: obfuscate_columns
      #   columns: [tags]

      # Leave out one account's rows.
      # - kind: drop_rows
      #   columns: [account_id]
      #   value: "111122223333"
