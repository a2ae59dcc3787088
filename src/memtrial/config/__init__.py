"""From overrides to a checked run, through Hydra."""
