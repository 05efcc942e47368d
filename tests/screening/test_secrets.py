"""Which text counts as a credential. Tokens are put together here, so no scanner flags the file."""

import json
import logging

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keepwell.secrets import MASK, find_secrets, mask, masked_json
from keepwell.secrets.logs import mask_logs

RANDOM = "q7Zk2Lp9Xw4Rt8Vb1Nm6Hs3Jd5Fg0CyAe7Ui2Oo9Kl4Mn8Pq"
PEM = f"-----BEGIN RSA PRIVATE KEY-----\n{RANDOM}\nab==\n-----END RSA PRIVATE KEY-----"

TOKENS = [
    "AKIA" + RANDOM[:16].upper(),
    "ghp_" + RANDOM[:36],
    "github_pat_" + RANDOM,
    "glpat-" + RANDOM[:20],
    "sk-" + RANDOM,
    "sk-ant-api03-" + RANDOM,
    "sk_live_" + RANDOM[:24],
    "xoxb-" + "1234567890-1234567890-" + RANDOM[:24],
    "AIza" + RANDOM[:35],
    "hf_" + RANDOM[:34],
    f"SG.{RANDOM[:22]}.{RANDOM[:43]}",
    f"eyJ{RANDOM[:20]}.eyJ{RANDOM}.{RANDOM[:43]}",
    "kw_12_" + "0123456789abcdef" * 3,
    PEM,
    PEM.replace("\n", "\\n"),
    PEM.partition("\nab")[0],
]
FRAMED = [
    ("export DB_PASSWORD={} && make", "hunter2"),
    ("PGPASSWORD={} psql", "swordfish"),
    ("export DB_PASS='{}'", "two words"),
    ("AWS_SECRET_ACCESS_KEY={}", "/Jalr/K7MDENG+bPxRfiCY"),
    ("GITHUB_TOKEN={}", "abcdefgh"),
    ("STRIPE_KEY={}", "abc123def456"),
    ("SECRET_KEY_BASE={}", "0123abcd" * 40),
    ('{{"user": "bo", "password": "{}"}}', 'a\\"b c1'),
    ('{{\\"apiKey\\": \\"{}\\"}}', "abcdef"),
    ("db:\n  password: {}\n  port: 5432", "swordfish"),
    ("- name: DB_PASSWORD\n  value: {}", "swordfish"),
    ('{{"name": "DB_PASSWORD", "value": "{}"}}', "swordfish"),
    ('{{\n    "Key": "GITHUB_TOKEN",\n    "Value": "{}"\n}}', "abcdefgh"),
    ('{{\\"name\\":\\"DB_PASSWORD\\",\\n  \\"value\\":\\"{}\\"}}', "swordfish"),
    ("{{ name: 'DB_PASSWORD', value: '{}' }}", "swordfish"),
    ("password: str = '{}'", "hunter2"),
    ("<password>{}</password>", "swordfish"),
    ("Server=db;Password={};User Id=sa", "p;ss&1!x"),
    ("deploy --token {} --force", "abc123def"),
    ("deploy --db-password {}", "swordfish"),
    ("mysql -u root -p{} shop", "hunter2"),
    ("curl -u bo:{} localhost", "hunter2"),
    ("sshpass -p {} ssh -p 22 box", "hunter2"),
    ("ALTER ROLE bo PASSWORD '{}';", "swordfish"),
    ("postgres://bo:{}@db.example/shop", "p@ss:w0rd"),
    ("redis://:{}@cache.example", "swordfish"),
    ("https://example.com/a?access_token={}&page=2", "abcdef"),
    ("Authorization: Bearer {}", "abcdefgh"),
    ("Authorization: Basic {}", "Ym86aHVudGVyMg=="),
    ("X-API-Key: {}", "3f2b8c1e-5d4a-4b6f-9a7e-0c1d2e3f4a5b"),
    ("Cookie: {}", "sid=a1b2c3d4e5; theme=dark"),
    ("The password is {}.", "hunter2"),
    ("the password is {} and the user is bo", "swordfish"),
    ("My passphrase is {}.", "correct horse battery staple"),
    ("The password is {}.", "correct-horse-battery-staple"),
    ("The password for the staging database is {}, remember it", "Tr0ub4dor&3"),
    ('The wifi password is "{}"', "blue moon rising"),
    ("The password is:\n{}", "hunter2"),
    ("I changed my password to {} today", "swordfish"),
    ("I changed my password, it's {} now", "hunter2"),
    ("Log in as bo with password {}", "hunter2!"),
    ("{} is the admin password.", "hunter2"),
    ("The login is admin / {}", "hunter2"),
    ("**Password:** {}", "hunter2"),
    ("Our API key is {}", "9f8e7d6c5b4a"),
    ("My PIN is {}.", "4821"),
    ("Das Passwort ist {}", "hunter2"),
    ("数据库密码是{}。", "hunter2"),
    ("DB_PASSWORD_REPLICA={}", "hunter2"),
    ("API_KEY_STRIPE={} GITHUB_TOKEN_CI={}", "hunter2"),
    ("STRIPE_KEY_EU_2={}", "abc123def456"),
    ('{{"dbPasswordReplica": "{}"}}', "hunter2"),
    ("auth.db.password={}", "swordfish"),
    ("DBPASS={}", "swordfish"),
    ("keytool -storepass {} -list", "swordfish"),
    ("db:\n  password: |\n    {}\n  port: 5432", "swordfish"),
    ("api_key: >-\r\n  {}\r\nport: 1", "abc123\r\n  def456"),
    ("api_keys:\n  - {}\n  - '{}'\nport: 1", "hunter2"),
    ('{{"passwords": ["{}", "{}"]}}', "hunter2"),
    ("client-key-data: {}", RANDOM),
    ("curl -H 'Ocp-Apim-Subscription-Key: {}' localhost", "0123abcd" * 4),
    ("Cookie: theme=dark; {}", "sid=a1b2c3d4e5"),
    ("smtp.login('bo', '{}')", "swordfish"),
    ("x-functions-key: {}", "0123abcd" * 4),
    ("use creds deploy:{} for the registry", "hunter2!x"),
    ("sign in as bo / {}", "hunter2"),
    ("get(url, auth=('bo', '{}'))", "hunter2"),
    ("define('DB_PASSWORD', '{}');", "hunter2"),
    ('<add key="ApiKey" value="{}"/>', "swordfish"),
    ("bo:{}@tcp(db:3306)/shop", "swordfish"),
    ("db.example:5432:shop:bo:{}", "swordfish"),
    ("echo 'bo:{}' | sudo chpasswd", "swordfish"),
    ("openssl rsa -passin pass:{} -in a.pem", "swordfish"),
    ("My seed phrase is {}.", " ".join(["apple", "river", "stone"] * 4)),
]
HARMLESS = """Passwords live in Vault
The password is in 1Password
The password for staging is stored in AWS Secrets Manager under prod/db
The password is rotated monthly.
The password is wrong!
The password is 16 characters long
The password is case-sensitive
The password is Bo's responsibility
The password must be at least 12 characters
Password: see Vault
Our password manager is 1Password
We use 1Password as the password manager
The API key is in the OPENAI_API_KEY variable
The API key is `OPENAI_API_KEY`
The token is valid for 3600 seconds
The token is base64-encoded
The token limit is 8192
The secret to good bread is patience
The secret is Kubernetes-managed
The key is release-day
The primary key is user_id2
Pin numpy to 2.1.0, and the pin is 1500 tokens
export DB_PASSWORD=$DB_PASSWORD API_KEY=${API_KEY} TOKEN=$(vault read x)
API_KEY=<your key> PASSWORD=**** SECRET_KEY=xxxx OPENAI_API_KEY=sk-...
api_key: your-api-key-here
password: "{{ vault_db_password }}"
PASSWORD_FILE=/run/secrets/db PWD=/home/bo max_tokens=4096
password = os.environ["DB_PASSWORD"]
{"name": "DB_PASSWORD", "value": "$DB_PASSWORD"}
{"name": "DB_PASSWORD", "valueFrom": "parameters/shop"}
connect(password=password, api_key=api_key, token=self.token)
password = db.Column(db.String(120), nullable=False)
1. **Password Hashing**: done, and `test_password`: Ensures that it is
def login(password: str, token: str | None = None):
postgres://bo:${PASSWORD}@db.example:5432/shop and http://localhost:8080/@bo
git@example.com:bo/kite.git and ssh://git@example.com:22/kite
Authorization: Bearer <token>
Send a Bearer token in the Authorization header
docker login --password-stdin, then mysql -u root -p shop
Fixed in 9fceb02d0ae598e95dc970b74767f19372d61af8
Run 3f2b8c1e-5d4a-4b6f-9a7e-0c1d2e3f4a5b failed
Install scikit-learn for task-runner-with-a-long-name-2
Keys start with -----BEGIN RSA PRIVATE KEY----- and are kept in Vault
The auth is OAuth2.1
The token is base64url
The auth is OAuth2/OIDC, and the secret is AES-256-GCM
The password is argon2id-hashed, and auth: SCRAM-SHA-256
PASSWORD_MIN_LENGTH=12 TOKEN_URL=/oauth2/token API_KEY_HEADER=X-Key1 TOKEN_EXPIRY_MS=36e5
SECRET_NAME=shop-db-2 AWS_ACCESS_KEY_ID_FILE=id2.txt keyCode=Digit1 tokenizer=cl100k_base
tokens: 128k, keys: ["user1", "user2"], bypass=cache2
server/auth.ts:38:export function f()
password: str = Field(min_length=8)
See auth src/login2.ts and the login page/v2-layout
Tests pass on python3.11""".splitlines()


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:6])
def test_a_token_is_masked_whole_with_no_word_to_announce_it(token):
    assert mask(f"Try ({token}) today") == f"Try ({MASK}) today"


@pytest.mark.parametrize(("frame", "secret"), FRAMED, ids=[frame for frame, _ in FRAMED])
def test_only_the_credential_is_masked_in_settings_commands_and_prose(frame, secret):
    assert mask(frame.format(secret, secret)) == frame.format(MASK, MASK)


@pytest.mark.parametrize("text", HARMLESS)
def test_locations_placeholders_code_and_ids_are_left_alone(text):
    assert mask(text) == text


def test_a_mapping_is_masked_by_its_keys():
    def settings(secret, pin):
        return {
            "db": [{"password": secret, "pin": pin, "port": 5432}],
            "headers": {"Authorization": secret},
            "env": [{"name": "DB_PASSWORD", "value": secret}, {"name": "TZ", "value": "UTC"}],
            "kept": {"password": "in Vault", "key": "a1", "max_tokens": 9, "has_password": True},
        }

    assert masked_json(settings("hunter2", 4821)) == settings(MASK, MASK)


def test_json_inside_a_string_is_still_json_once_masked():
    arguments = json.dumps({"command": "export PASSWORD=hunter2\nmake", "password": "swordfish"})
    masked = json.loads(mask(arguments))
    assert masked == {"command": f"export PASSWORD={MASK}\nmake", "password": MASK}


PIECES = [
    *(frame.format(secret, secret) for frame, secret in FRAMED),
    *TOKENS,
    *"\"'=: \n@[]",
    MASK,
]

JSON = st.recursive(
    st.sampled_from([*PIECES, 4821, -1.5, None, True]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["pin", "password", "api_keys", "a"]), inner)
    ),
    max_leaves=6,
)


@given(JSON, st.sampled_from([None, 2]))
def test_any_json_is_still_json_once_masked(value, indent):
    masked = mask(json.dumps([value], indent=indent))
    assert isinstance(json.loads(masked), list)
    assert mask(masked) == masked


def test_a_number_in_json_is_masked_as_a_string():
    arguments = '{"pin": 4821, "door": 2}'
    assert mask(arguments) == f'{{"pin": "{MASK}", "door": 2}}'
    assert json.loads(mask(json.dumps([arguments]))) == [mask(arguments)]


def test_a_signed_link_to_an_image_stays_whole_and_is_masked_in_text():
    link = f"https://files.example/a.png?X-Amz-Credential={TOKENS[0]}&X-Amz-Signature={RANDOM}"
    images = [{"image_url": link}, {"image_url": {"url": link}}]
    assert masked_json(images) == images
    others = [{"text": link}, {"url": link}, {"image_url": f"https://a.example/?api_key={RANDOM}"}]
    assert RANDOM not in json.dumps(masked_json(others))


@given(st.lists(st.sampled_from([*PIECES, "password", " is ", "://", "İ"])).map("".join))
def test_masked_text_holds_no_secret_and_masking_it_again_changes_nothing(text):
    masked = mask(text)
    assert find_secrets(masked) == []
    assert mask(masked) == masked


def test_logs_and_their_tracebacks_are_masked(caplog):
    mask_logs()
    secret = "hunter2"
    try:
        raise ValueError(f"the password is {secret}")
    except ValueError:
        logging.getLogger("keepwell.worker").exception("Failed on %s=%s", "password", secret)
    assert secret not in caplog.text
    assert f"ValueError: the password is {MASK}" in caplog.text
