"""Jobs: plain functions from clips and a progress handle to a result."""
