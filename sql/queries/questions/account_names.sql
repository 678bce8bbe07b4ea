-- Each account's id and its name in the organisation, which follows the last slash of the account's ARN.
select split_part(own_arn, '/', -1), name
from awsrel_rows(null)
where table_name = 'aws_organizations_accounts' and name is not null
