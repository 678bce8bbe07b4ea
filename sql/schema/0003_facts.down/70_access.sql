drop table awsrel_detail_principals, awsrel_detail_attachments, awsrel_detail_policies, awsrel_detail_statements,
    awsrel_detail_access_settings, awsrel_detail_policy_names, awsrel_named_in_policies, awsrel_iam_reference,
    awsrel_iam_services, awsrel_iam_resource_types, awsrel_iam_arn_forms, awsrel_iam_sources;
