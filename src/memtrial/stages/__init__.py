"""The steps of the pipeline: thin, file in and file out."""
