"""What awsrel-pg installs in a database: installing, upgrading, adopting and removing it."""
