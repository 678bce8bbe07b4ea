drop table awsrel_usage, awsrel_detail_usage_names, awsrel_named_doubts, awsrel_former_uses;

-- Release 0.1.0 would read the newer kinds without their rules, and list what is in use.
delete from awsrel_kinds
where also_used_by <> '{}' or observers <> '{}' or made_from <> '{}' or needs_targets or needs_last_use;

alter table awsrel_kinds
    drop column also_used_by, drop column observers, drop column made_from, drop column includes,
    drop column needs_targets, drop column only_each_other, drop column needs_last_use, drop column signs_skipped,
    drop column is_shareable, drop column arn_service;
