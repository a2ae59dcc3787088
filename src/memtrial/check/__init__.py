"""`memtrial check`: tries a memory system on a few facts before a run is paid for."""
