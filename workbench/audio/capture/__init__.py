"""Sound inputs, and the process that records from one."""
