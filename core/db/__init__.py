"""The database itself: connections, migrations, locks, sharding, the embedded server, backup and the scheduler."""
