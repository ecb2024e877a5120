import ast
import base64
import json
import random
import re
from hashlib import blake2b

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolwatch.core.privacy.masking import Masker
from toolwatch.core.settings import Settings

mask = Masker(b"key").mask
MASK = re.compile(r"\[masked [^\]]+\]")

# Built from pieces, so that secret scanners leave this file alone.
RANDOM = "q7Zk2Lm9Xw4Rt8Vb1Nc6Hs3Jd5Fg0Pa2Ye7U"
JWT = "eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0." + RANDOM
PEM = "-----BEGIN RSA PRIVATE" + f" KEY-----\n{RANDOM}\n{RANDOM}==\n-----END RSA PRIVATE KEY-----"
KEYS = [prefix + RANDOM for prefix in ("sk-", "sk-ant-api03-", "sk-proj-", "ghp_", "xoxb-1-", "sk_live_", "AIza")]
CARDS = ["4111111111111111", "4111 1111 1111 1111", "5500-0000-0000-0004", "3782 822463 10005", "378282246310005"]

MORE_KEYS = [
    *(prefix + RANDOM for prefix in ("glrt-", "dop_v1_", "lin_api_", "hvs.", "ntn_", "dckr_pat_", "GOCSPX-", "glc_")),
    "dapi" + "0a1b2c3d" * 4,
    "SK" + "0a1b2c3d" * 4,
    "123456789:" + "AA" + RANDOM,
    "hf_" + "QzKxLmWvRtBnCsHjDfGpYeUaQzKxLmWvRt",
]
AROUND_A_PASSWORD = [
    "mysql -u root -p{} shop",
    "cd /srv && docker exec db mysqldump -h mysql -p'{}' shop | gzip",
    "curl -s \\\n -u ann:{} https://example.com",
    'curl --user "ann:{}" https://example.com',
    "sshpass -p {} ssh -p 22 ann@db",
    "redis-cli -h db -a {} ping",
    "mongosh -u ann -p {}",
    "docker login -u ann -p {} example.com",
    "sqlcmd -S db -U sa -P '{}'",
    "smbclient //db/share -U ann%{}",
    "openssl enc -aes256 -pass pass:{}",
    "htpasswd -bc users ann {}",
    "echo '{}' | sudo -S reboot",
    "echo 'ann:{}' | chpasswd",
    "CREATE USER 'ann'@'%' IDENTIFIED BY '{}';",
    "alter user ann identified with mysql_native_password by '{}'",
    "CREATE ROLE ann WITH LOGIN PASSWORD '{}';",
    "SET PASSWORD FOR 'ann'@'%' = '{}';",
    "CREATE LOGIN ann WITH PASSWORD = N'{}'",
    "INSERT INTO users (id, name, password) VALUES (now(), 'ann, o''neil', '{}');",
    "net user ann {} /add",
    "ConvertTo-SecureString '{}' -AsPlainText -Force",
    "DB_SECRET={}",
    "Password for ann: {}",
    "Server=db;Uid=ann;Pwd={};Database=shop",
    "ann:{}@tcp(db:3306)/shop",
    "export RABBIT_PASS={}",
    "user: ann pass: {}",
    "requests.get(url, auth=('ann', '{}'))",
    "await page.fill('#password', '{}')",
    "await page.getByRole('textbox', {{ name: 'Password' }}).fill('{}');",
    'driver.find_element(By.ID, "pwd").send_keys("{}")',
    'type_text(selector="#password", value="{}")',
    "{{'selector': 'input[type=password]', 'text': '{}'}}",
    '<input type="password" id="p" value="{}">',
    '- textbox "Password" [ref=e5]: {}',
    "- name: DB_PASSWORD\n  value: {}",
    "Type '{}' into the password field",
    'login(user="ann", password="{}")',
]
AROUND_A_KEY = [
    "AZURE_OPENAI_KEY={}",
    "GITHUB_PAT={}",
    "git clone https://{}@example.com/shop.git",
    "SECRET_KEY_BASE={}\nPORT=80",
    "export MAPS_KEY='{}'",
    "AccountName=shop;AccountKey={};EndpointSuffix=example.com",
    "Endpoint=sb://example.com/;SharedAccessKey={}",
    "https://example.com/geocode?key={}&q=Oslo",
    "https://example.com/f.txt?sv=2027&sig={}",
    "aws configure set aws_secret_access_key {}",
]

SECRETS = [
    *((f"use {key}, please", key) for key in [*KEYS, "AKIA" + "Q7ZK2LM9XW4RT8VB", JWT, PEM]),
    *((f"Pay with {card}.", card) for card in CARDS),
    (f"first line\n{KEYS[0]}", KEYS[0]),
    ("first line\n4111111111111111 12/29", "4111111111111111"),
    ("my card number is 4111 1111 1111 1112", "4111 1111 1111 1112"),
    ("卡号4111111111111111谢谢", "4111111111111111"),
    ("my password is hunter2.", "hunter2"),
    ("My password is swordfish and I am locked out", "swordfish"),
    ("The password for my account is Tr0ub4dor&3", "Tr0ub4dor&3"),
    ("change my password to Summer2027!", "Summer2027!"),
    ('Set the password to "correct horse battery"', "correct horse battery"),
    ("user: ann\npassword: s3cret\nhost: db", "s3cret"),
    ("**Password:** s3cret", "s3cret"),
    ("DB_PASSWORD=letmein npm start", "letmein"),
    ("PGPASSWORD=letmein psql", "letmein"),
    ("mysql --password pa55word -h db", "pa55word"),
    ("<password>letmein</password>", "letmein"),
    ("GET /v1/items?api_key=abc123&page=2", "abc123"),
    ("postgres://ann:p@ss:w0rd@db.example.com/shop", "p@ss:w0rd"),
    (f"Authorization: Bearer {RANDOM}", RANDOM),
    ("Authorization: Basic YW5uOmh1bnRlcjI=", "YW5uOmh1bnRlcjI="),
    (f"curl -H 'X-Api-Key: {RANDOM}' example.com", RANDOM),
    (f"my API key is {RANDOM}", RANDOM),
    (f"the token is {RANDOM}", RANDOM),
    ("Cookie: sid=abc; theme=dark", "sid=abc; theme=dark"),
    ("the CVV is 123", "123"),
    ("Login(user='ann', password='it is mine')", "it is mine"),
    ('{"user": "ann", "password": "cut sho', "cut sho"),
    ("password\n  String should have at least 8 characters [type=string_too_short, input_value='abc', x]", "abc"),
    *((command.format("Xk29!vbq"), "Xk29!vbq") for command in AROUND_A_PASSWORD),
    *((text.format(RANDOM), RANDOM) for text in AROUND_A_KEY),
    *((f"use {key} now", key) for key in MORE_KEYS),
    ("https://hooks.slack" + f".com/services/T01/B02/{RANDOM}", f"T01/B02/{RANDOM}"),
    ("https://discord" + f".com/api/webhooks/123/{RANDOM}", f"123/{RANDOM}"),
    ("Pay with 4111.1111.1111.1111.", "4111.1111.1111.1111"),
    ("The security code is 737", "737"),
    ("password: 'the spice must flow 42'", "the spice must flow 42"),
    ("password='!@#$%^&*()'", "!@#$%^&*()"),
    ("mysql -p'two words' shop", "two words"),
    ("'abc123' is too short\n\nOn instance['password']:\n    'abc123'", "abc123"),
]

HARMLESS = [
    "INSERT INTO users (name, password) VALUES ('ann', ?), ('bob', NULL); Password for ann: required",
    '[{"name": "Passwords", "content": "Use a manager."}, {"selector": "#password-form #email", "value": "ann"}]',
    "cookies: CookieTypes | None = None\npassword = parts[1]\npassword = quote(kwargs.pop(name))",
    "If they ask for both, pass `birthday dessert`, and do not pass 'notes' at all.",
    "mkdir -p build && ssh -p 2222 db && mysql -u root -p shop && docker run mysql -p3306:3306 && cp -pr a b",
    'mysql -p"$DB_PASSWORD" -P 3306; curl -u "$USER:$TOKEN" example.com; sort -u a:b',
    "The fault was identified by Ann. PASS: test_login2. First pass: 12 errors. We pass 3rd-party ids.",
    "password = request.form['password']\nlogin(password=password, api_key=self.api_key)\ndef f(password: str): ...",
    "api_key = os.environ.get('KEY')\nconst password = process.env.DB_PASSWORD;\npassword = getpass()",
    f"CACHE_KEY={RANDOM} STRIPE_PUBLISHABLE_KEY={RANDOM} SORT_KEY=name ?key=PROJ-12345&code=US ?key=report2027.pdf",
    "page.fill('#email', 'ann@example.com'); page.fill('#password-hint', 'my dog'); npm_config_registry_url_override",
    '{"selector": "#email", "value": "ann"}',
    '[{"name": "Reset password", "text": "Open settings"}, {"selector": "#password-hint", "value": "my dog"}]',
    '{"pass": true, "a": {"pass": "Day Pass"}, "b": {"pass": 12}, "boarding_pass": "AB12CD", "country_code": "0047"}',
    '{"field": "password", "text": "must be at least 8 characters", "args": ["ssh", "-p", "2222"]}',
    "ACGT" * 500 + " " + "0a1b2c3d" * 300 + " /usr/share/" + "long-folder-name/" * 80,
    "I forgot my password. Can you reset my password please?",
    "The password is incorrect. My password is not working, and the password is too short.",
    "Reset password TechServices. To reset your password: https://example.com/r?id=12, [Password Link](/r/12)",
    "The password is 8-20 characters long.",
    "password: Field required",
    "password: String should have at least 8 characters",
    "'password' is a required property",
    "missing 1 required positional argument: 'password'",
    "password\n  Field required [type=missing, input_value={'user': 'ann'}, input_type=dict]",
    "Invalid token: expired. The API key is invalid. The secret is patience.",
    "Use your password to login. The bearer of this letter has a boarding pass 12A45.",
    "PWD=/home/ann PASSWORD=$DB_PASSWORD api_key=<your key>",
    "task-management-system-overview-2027 sk-learn-compatible-estimators hf_hub_download_with_retries",
    "https://example.com:8080/a@b and ann@example.com",
    "order 4111111111111111, tracking number: 4111111111111111",
    "1767342311000 1767342311000000 20270102083015 0.4111111111111111 4111111111111112 4006381333931",
    "41111111-1111-1111-4111-111111111111 a4111111111111111f DE89 4111 1111 1111 1111 00",
    '{"max_tokens": 4096, "tokens": 12, "token_count": 5, "token": "USDC", "key": "PROJ-1234", "pin": 13}',
    f'{{"next_page_token": "{RANDOM}", "pageToken": "{JWT}", "NextToken": "{RANDOM}", "idempotency_key": "{RANDOM}"}}',
    '{"order_id": 4111111111111111, "ids": ["4111111111111111"], "card_id": "credit_card_4421486"}',
    '{"password": null, "has_password": "yes", "password_length": 12, "api_key": "", "secret_name": "db"}',
    '{"errors": {"password": ["This field is required."], "api_key": "is too short"}}',
    '{"properties": {"password": {"type": "string", "minLength": 8}}, "required": ["password", "token"]}',
    '{"prompt": "Enter password:", "next": "step2"}',
    "{'prompt': 'Enter password:', 'next': 'step2'}",
]


def nested(text):
    return json.dumps({"content": json.dumps([text])})


def unnested(text):
    return json.loads(json.loads(text)["content"])[0]


@pytest.mark.parametrize(("text", "secret"), SECRETS, ids=range(len(SECRETS)))
def test_a_secret_gets_the_mask_that_it_has_as_an_argument(text, secret):
    as_argument = json.loads(mask(json.dumps({"password": secret})))["password"]
    assert MASK.fullmatch(as_argument)
    expected = text.replace(secret, as_argument)
    assert mask(text) == expected
    assert unnested(mask(nested(text))) == expected
    assert mask(expected) == expected


@pytest.mark.parametrize("text", HARMLESS, ids=range(len(HARMLESS)))
def test_what_only_resembles_a_secret_is_kept(text):
    assert mask(text) == text
    assert mask(nested(text)) == nested(text)


ARGUMENTS = {
    "newPassword": "a \"b\" \\ 'é'",
    "headers": {"Authorization": f"Bearer {RANDOM}"},
    "api_keys": ["one1", "two2"],
    "env": [{"name": "DB_PASSWORD", "value": "letmein"}],
    "card": 4111111111111111,
    "others": [5500000000000004, 7],
    "cvv": 123,
    "amount": 1.5,
}
MASKED_ARGUMENTS = {
    "newPassword": "*",
    "headers": {"Authorization": "Bearer *"},
    "api_keys": ["*", "*"],
    "env": [{"name": "DB_PASSWORD", "value": "*"}],
    "card": "*",
    "others": ["*", 7],
    "cvv": "*",
    "amount": 1.5,
}


@pytest.mark.parametrize(
    ("write", "read"),
    [
        (json.dumps, json.loads),
        (lambda value: json.dumps(value, indent=2), json.loads),
        (repr, ast.literal_eval),
        (lambda value: nested(json.dumps(value)), lambda text: json.loads(unnested(text))),
        (lambda value: nested(repr(value)), lambda text: ast.literal_eval(unnested(text))),
        (lambda value: repr([json.dumps(value)]), None),
        (lambda value: f"Bad input: {json.dumps(value)}", None),
        (lambda value: f"Bad input: {nested(json.dumps(value))}", None),
    ],
)
def test_structure_survives(write, read):
    masked = mask(write(ARGUMENTS)).replace("number ", "")
    if read:
        assert read(MASK.sub("*", masked)) == MASKED_ARGUMENTS
    assert len(MASK.findall(masked)) == 8
    assert MASK.findall(masked)[1:] == MASK.findall(mask(json.dumps(ARGUMENTS)).replace("number ", ""))[1:]


@pytest.mark.parametrize(
    "arguments",
    [
        {"selector": "#password", "value": "SECRET"},
        {"text": "SECRET", "selector": "form input[name='passwd']"},
        {"element": "Password input field", "ref": "e5", "text": "SECRET"},
        {"fields": [{"name": "User", "value": "ann"}, {"name": "Password", "type": "textbox", "value": "SECRET"}]},
        {"locator": {"strategy": "css", "value": "#password"}, "text": "SECRET"},
        {"label": "Confirm password *", "keys": "SECRET"},
        {"selector": "#password > input.wide", "content": "SECRET"},
        {"selector": "#pass", "value": "SECRET"},
        {"user": "ann", "pass": "SECRET"},
        {"command": ["sshpass", "-p", "SECRET", "ssh", "-p", "22"]},
        {"command": ["mysql", "-uroot", "-pSECRET"]},
        {"args": ["--user", "ann", "--password", "SECRET"]},
    ],
)
def test_a_value_is_masked_for_what_stands_beside_it(arguments):
    written = json.dumps(arguments)
    assert MASK.sub("HIDDEN", mask(written.replace("SECRET", "letmein"))) == written.replace("SECRET", "HIDDEN")


@pytest.mark.parametrize(
    ("name", "guesses", "fewest_alike"),
    [
        ("cvv", [f"{number:03}" for number in range(1000)], 1000),
        ("pin", [f"{number:04}" for number in range(2000)], 2000),
        ("password", [f"Summer{number}!" for number in range(1000, 3000)], 80),
        ("card", [f"411111111111{number:04}" for number in range(5000)], 8),
    ],
    ids=["cvv", "pin", "password", "card"],
)
def test_a_short_secret_shares_its_mask_with_many_guesses(name, guesses, fewest_alike):
    masks = [mask(json.dumps({name: guess})) for guess in guesses]
    assert masks.count(masks[737]) >= fewest_alike


def test_a_long_random_secret_keeps_the_mask_of_the_first_release():
    assert mask(KEYS[0]) == f"[masked {blake2b(KEYS[0].encode(), key=b'key', digest_size=4).hexdigest()}]"


PICTURE = b"\x89PNG\r\n\x1a\n\0" + random.Random(1).randbytes(2991)
PNG, SOUND = base64.b64encode(PICTURE).decode(), base64.b64encode(random.Random(2).randbytes(3000)).decode()


@pytest.mark.parametrize(
    ("text", "media_type"),
    [
        (json.dumps({"type": "image", "data": PNG, "mimeType": "image/png"}), "image/png"),
        (json.dumps({"image_url": {"url": f"data:image/jpeg;base64,{SOUND}"}}), "image/jpeg"),
        (json.dumps({"input_audio": {"data": SOUND}}).replace("/", "\\/"), "base64"),
        (nested(json.dumps({"inline_data": {"data": base64.urlsafe_b64encode(PICTURE).decode()}})), "image/png"),
        (json.dumps({"stdout": base64.encodebytes(PICTURE).decode()}), "image/png"),
        (f"Screenshot:\n{PNG}\nThat is all.", "image/png"),
        (f"![shot](data:image/png;base64,{PNG})", "image/png"),
    ],
    ids=range(7),
)
def test_a_file_becomes_a_note(text, media_type):
    masked = mask(text)
    assert re.search(rf"\[masked {media_type} 3000B \w{{8}}\]", masked)
    assert len(masked) < 130
    assert masked[-1] == text[-1]
    if text.startswith("{"):
        assert json.loads(masked).keys() == json.loads(text).keys()


def test_different_files_get_different_notes():
    assert mask(PNG) != mask(PNG[:-8] + "AAAAAAAA")


def test_all_else_stays_as_it_was_written():
    text = '{ "n":1.10,"big":1e999, "password" : "x1","s":"\\u00e9"}'
    assert MASK.sub("x1", mask(text)) == text


def test_a_cards_mask_ends_the_same_however_it_is_written():
    texts = ["4111-1111-1111-1111", "it is 4111\xa01111\xa01111\xa01111", '{"n": 4111111111111111}']
    assert len({MASK.search(mask(text))[0][-3:] for text in texts}) == 1
    assert mask(CARDS[0]) != mask(CARDS[2])


def test_users_add_patterns_and_names():
    own = Masker(b"key", [re.compile(r"EMP-\d+"), re.compile(r"\d{6}.*")], ["ssn", "home_address", "пароль"]).mask
    arguments = {"who": "EMP-12", "n": 123456, "user_SSN": 78, "homeAddress": {"lines": ["1 High St"]}, "lessons": 2}
    masked = {"who": "*", "n": "*", "user_SSN": "*", "homeAddress": {"lines": ["*"]}, "lessons": 2}
    assert json.loads(MASK.sub("*", own(json.dumps(arguments)))) == masked
    assert MASK.sub("*", own("I am EMP-12, my SSN is 078-05-1120. Пароль: тайна1")) == "I am *, my SSN is *. Пароль: *"
    assert own('{"ssn": {"type": "string"}}') == '{"ssn": {"type": "string"}}'


def test_the_key_is_the_databases_own(engine):
    first, second = (Masker.load(engine, Settings()).mask(KEYS[0]) for _ in range(2))
    assert first == second != mask(KEYS[0])


PIECES = [*"\"'\\:=,[]{} \né\ud83d", "password", " is ", "hunter2", "Bearer ", "cookie", "://a:b@c", *KEYS[:1], *CARDS]
texts = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
values = st.recursive(
    texts | st.sampled_from([4111111111111111, -4111111111111111, 123, 1.5, None]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3) | inner.map(json.dumps),
    max_leaves=8,
)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(values)
def test_json_stays_json(value):
    assert len(json.loads(mask(json.dumps([value, value])))) == 2
