import pytest

from toolwatch.core.checks.text.splitting import split_words


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("getHTTPStatus_codes", "get http status codes"),
        ("userIDs", "user ids"),
        ("listURLsByHost", "list urls by host"),
        ("AWSService", "aws service"),
        ("NEW_PASSWORD2", "new password 2"),
        ("größeInMetern", "größe in metern"),
        ("имяПользователя", "имя пользователя"),
        ("नाम_खोजें", "नाम खोजें"),
        ("查询订单", "查询 订单"),
        ("", ""),
    ],
)
def test_a_name_splits_into_its_words_in_any_style_and_script(name, words):
    assert split_words(name) == words.split()
