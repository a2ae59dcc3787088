"""An OpenAI-compatible server in front of providers: by itself, or inside a run to meter an outside system."""
