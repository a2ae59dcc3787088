"""Sets a run among the public runs of its benchmark, all under one judge."""
