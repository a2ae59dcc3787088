"""The only code that calls a provider: requests, retries, limits, prices and the reply cache."""
