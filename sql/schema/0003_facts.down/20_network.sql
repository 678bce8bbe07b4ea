drop table awsrel_detail_net_rules, awsrel_detail_net_groups, awsrel_detail_net_acls, awsrel_detail_net_route_tables,
    awsrel_detail_net_subnets, awsrel_detail_net_attachments, awsrel_detail_net_prefix_lists,
    awsrel_detail_net_settings, awsrel_detail_net_interfaces, awsrel_detail_net_hosts, awsrel_detail_net_forwards,
    awsrel_net_sensitive_ports, awsrel_net_entry_tables;
