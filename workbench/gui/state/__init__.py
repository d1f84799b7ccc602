"""The open project, its jobs and its models: what every page shares."""
