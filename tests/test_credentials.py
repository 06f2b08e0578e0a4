import pytest

from casehub.credentials import without_credentials


@pytest.mark.parametrize(
    ("text", "struck"),
    [
        ("for url 'https://svc:s3cr3t@api.example/v1'", "for url 'https://***@api.example/v1'"),
        ("postgresql://u:p@s/s#1@db.example/x", "postgresql://***@db.example/x"),
        ("redis://:hidden@cache.example:6379", "redis://***@cache.example:6379"),
        ("https://ghp_abc@git.example/a.git", "https://***@git.example/a.git"),
        ("https://a.example/?api_key=abc&page=2", "https://a.example/?api_key=***&page=2"),
        ("url: /v1?securityToken=abc (Caused by", "url: /v1?securityToken=*** (Caused by"),
        ("https://a.example/?k=9f8e7d6c&q=Paris", "https://a.example/?k=***&q=Paris"),
        ("https://a.example/#access_token=abc", "https://a.example/#access_token=***"),
        ("https://a.example/T1/aB3dE5fG7hI9jK1lM3nO5pQ7", "https://a.example/T1/***"),
        ("https://a.example/bot123:AAbbCCddEEffGGhhII/send", "https://a.example/***/send"),
        ("Authorization: Basic dTpw\nAccept: */*", "Authorization: ***\nAccept: */*"),
        ("Cookie: a=b; sid=c", "Cookie: ***"),
        ("X-Api-Key: abc was refused", "X-Api-Key: *** was refused"),
        ("{'x-api-key': 'abc', 'accept': 'json'}", "{'x-api-key': '***', 'accept': 'json'}"),
        ('{"Authorization":"Bearer a b"}', '{"Authorization":"***"}'),
        ("[(b'private-token', b'abc')]", "[(b'private-token', b'***')]"),
        ("Illegal header value b'Bearer sk-abc123\\n'", "Illegal header value b'Bearer ***\\n'"),
        ("{'Cookie': ['a=b', 'sid=c'], 'Age': ['1']}", "{'Cookie': [***], 'Age': ['1']}"),
        ("{'apikey': ('abc',)}", "{'apikey': (***)}"),
        ("host=db password=abc user=u", "host=db password=*** user=u"),
        ("Client(token='abc', retries=2)", "Client(token='***', retries=2)"),
        ("postgresql://u:123/x@h/db", "postgresql://***@h/db"),
        ("amqp://u:42#x@h", "amqp://***@h"),
        ("https://u:20260131/x@a.example", "https://***@a.example"),
        ("token: abc123XYZ", "token: ***"),
        ("Invalid token: 'abc123XYZ' (401)", "Invalid token: '***' (401)"),
        ("the token ghp_a1B2c3D4 has expired", "the token *** has expired"),
        ("Incorrect API key provided: sk-abc123XYZ", "Incorrect API key provided: ***"),
    ],
)
def test_credentials_are_struck_and_the_rest_is_left(text, struck):
    assert without_credentials(text) == without_credentials(struck) == struck


@pytest.mark.parametrize(
    "text",
    [
        "KeyError: 'token'",
        "Unexpected token: }",
        "Unexpected token: identifier at line 3",
        "Unexpected token: END_OF_INPUT",
        "Expected the token utf8_string, not the token 2026-01-31",
        "The API key provided is not valid",
        "postgresql://db.example:5432/cases is not there. Write to ana@a.example",
        "Basic authentication is required",
        "The result does not fit Login. .password: Field required.",
        "https://a.example:8443/@ana/0123456789abcdef0123456789abcdef?from=2026-01-31",
        "Write to ana@a.example about https://a.example/orders/17.",
    ],
)
def test_an_error_without_credentials_is_unchanged(text):
    assert without_credentials(text) == text
