import pytest

from memtrial.io.secret_options import redact, secrets_in, without_secrets


@pytest.mark.parametrize(
    "name", ["apiKey", "apikey", "API-KEY", "x-api-key", "Authorization", "clientSecret", "db_password", "api_token"]
)
def test_a_secret_is_known_in_any_spelling_whatever_its_value(name):
    options = {"headers": {name: "hunter"}, "size": 3}
    assert (without_secrets(options), secrets_in(options)) == ({"headers": {}, "size": 3}, {"hunter"})


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("sort_key", "date", False),
        ("sort_key", "created_at", False),
        ("max_token", 500, False),
        ("key", "0.5", False),
        ("max_tokens", "sk-1", False),
        ("key", "sk-1", True),
        ("token", "a" * 16, True),
        ("accessToken", ["date"], True),
    ],
)
def test_a_key_or_token_is_no_secret_if_it_is_a_number_or_a_short_word(name, value, secret):
    assert without_secrets({name: value}) == ({} if secret else {name: value})


@pytest.mark.parametrize(
    ("url", "public", "secrets"),
    [
        ("postgres://me:hunter2@db:5432/a", "postgres://me@db:5432/a", {"hunter2"}),
        ("redis://:p@ss/w0rd@db/0", "redis://@db/0", {"p@ss/w0rd"}),
        ("redis://me:123456@db", "redis://me@db", {"123456"}),
        ("postgres://db/a?user=me&password=hunter2", "postgres://db/a?user=me&password=", {"hunter2"}),
        ("http://db:8080/users/a@b?sort_key=date", "http://db:8080/users/a@b?sort_key=date", set()),
    ],
)
def test_a_password_is_taken_out_of_a_url(url, public, secrets):
    assert (without_secrets({"db_url": [url]}), secrets_in({"db_url": [url]})) == ({"db_url": [public]}, secrets)


def test_a_bearer_token_is_redacted_with_or_without_its_scheme():
    assert redact("Bearer abc123, then abc123", {"Bearer abc123"}) == "[key], then [key]"
