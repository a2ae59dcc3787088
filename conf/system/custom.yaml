# A class of your own, importable from the working folder. Any other key is an argument to it.
_target_: ???
method: null # query or retrieve; by default query, if the class has it
metered: true # false leaves OPENAI_BASE_URL alone, for a class that needs a route that the router lacks
requirements: null # a file of packages, from which it gets an environment of its own
python: null # the interpreter that it runs under, or that builds that environment
ingest_timeout: 14400 # seconds
query_timeout: 120
