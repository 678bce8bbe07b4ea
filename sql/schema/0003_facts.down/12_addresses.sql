drop table awsrel_addresses, awsrel_host_names, awsrel_interfaces, awsrel_interface_claims, awsrel_states,
    awsrel_account_names;
