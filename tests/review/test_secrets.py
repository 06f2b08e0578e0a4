import base64
import string
import textwrap

import pytest

from casehub.review.reviewers.analysis import analyse_diff
from casehub.review.reviewers.security import review_security
from tests.review.changes import adding
from tests.review.samples import LEAK, noise

HEX = "0123456789abcdef"
URL64 = string.ascii_letters + string.digits + "_-"
BEGIN, END = (f"-----{word} PRIVATE " + "KEY-----" for word in ("BEGIN", "END"))
BODY = textwrap.wrap("MIIE" + noise(316), 64)
KEY = "\n".join([BEGIN, *BODY, END])


def tokens(seed):
    def alnum(length):
        return noise(length, seed=seed)

    def url64(length):
        return noise(length, URL64, seed=seed)

    def hexadecimal(length):
        return noise(length, HEX, seed=seed)

    return [
        ("GitHub", "ghp_" + alnum(36)),
        ("GitHub", f"github_pat_{alnum(22)}_{alnum(59)}"),
        ("GitLab", f"glpat-{url64(51)}.01.{alnum(9)}"),
        ("Anthropic", f"sk-ant-api03-{url64(93)}AA"),
        ("OpenAI", f"sk-proj-{url64(74)}T3BlbkFJ{url64(74)}"),
        ("OpenRouter", "sk-or-v1-" + hexadecimal(64)),
        ("npm", "npm_" + alnum(36)),
        ("Hugging Face", "hf_" + noise(34, string.ascii_letters, seed=seed)),
        ("Groq", "gsk_" + alnum(52)),
        ("xAI", "xai-" + alnum(80)),
        ("Google", "AIza" + url64(35)),
        ("AWS", "AKIA" + noise(16, string.ascii_uppercase + "234567", seed=seed)),
        ("DigitalOcean", "dop_v1_" + hexadecimal(64)),
        ("Databricks", "dapi" + hexadecimal(32)),
        ("Docker Hub", "dckr_pat_" + url64(27)),
        ("Vault", "hvs." + url64(95)),
        ("Shopify", "shpat_" + hexadecimal(32)),
        ("Stripe", "sk_live_" + alnum(99)),
        (
            "Slack",
            f"xoxb-{noise(12, string.digits, seed=seed)}-{noise(13, string.digits)}-{alnum(24)}",
        ),
        ("Telegram", f"7301958264:AA{url64(33)}"),
        ("Provider", "MISTRAL_API_KEY=" + alnum(31) + "7"),
        ("Provider", "aws_secret_access_key = " + alnum(39) + "7"),
        ("Provider", f"ACME_API_KEY=acme_live_{alnum(31)}7"),
        ("Provider", f"Authorization: Bearer ac-{hexadecimal(31)}7"),
        ("Tavily", "tvly-dev-" + alnum(32)),
        ("Dropbox", "sl.u." + url64(300)),
        ("Azure", f"{alnum(52)}JQQJ99{alnum(26)}"),
        ("Azure", f"{alnum(52)}JQQJ9H{alnum(26)}"),
        ("Dropbox", "sl." + url64(77)),
        ("Fly.io", "fo1_" + url64(43)),
        ("GitLab", "glrtr-" + url64(40)),
        ("Klaviyo", "KLAVIYO_KEY=pk_" + alnum(34).lower()),
        ("Polar", f"polar_oat_{alnum(9)}-{alnum(33)}"),
        ("Slack", f"xoxd-{alnum(9)}/{alnum(50)}+{alnum(50)}"),
        ("Stripe", "whsec_" + alnum(24)),
        ("Typeform", f"tfp_{alnum(9)}-{alnum(46)}"),
        ("GitHub", base64.b64encode(b"me:ghp_" + alnum(36).encode()).decode()),
    ]


def findings(text, path="deploy/settings"):
    return review_security(adding({path: text + "\n"})).findings


@pytest.mark.parametrize(("kind", "token"), tokens(0), ids=[kind for kind, _ in tokens(0)])
def test_a_provider_s_token_is_serious_and_calls_for_the_review(kind, token):
    for line in (token, f'url = "https://me:{token}@host/"', f"  - {token}  # ours"):
        [finding] = findings(line, "docs/notes.md")
        assert finding.serious
        assert finding.message.startswith(kind)
        assert analyse_diff(adding({"notes.txt": line + "\n"}))["sensitive"]


@pytest.mark.parametrize(
    "line",
    [
        'os.environ["MISTRAL_API_KEY"] = "VALUE"',
        'MISTRAL_API_KEY: str = "VALUE"',
        "ENV MISTRAL_API_KEY VALUE",
        r'"{\"mistralApiKey\": \"VALUE\"}"',
        f"ghp_{'x' * 36} MISTRAL_API_KEY=VALUE",
        "\x1b[32mghp_VALUE",
        r'"\u001b[1;32mghp_VALUE"',
        r'"\u0022ghp_VALUE"',
        "token%3dghp_VALUE",
        "アghp_VALUE".encode("shift_jis").decode("latin-1"),
    ],
    ids=range(10),
)
def test_a_token_is_serious_whatever_stands_before_it(line):
    assert sum(each.serious for each in findings(line.replace("VALUE", noise(35) + "7"))) == 1


def test_no_random_token_is_taken_for_a_placeholder():
    lines = [token for seed in range(40) for _, token in tokens(seed)]
    assert sum(finding.serious for finding in findings("\n".join(lines))) == len(lines)


@pytest.mark.parametrize(
    "text",
    [
        "AKIA" + "IOSFODNN7EXAMPLE",
        "aws_secret_access_key = " + "wJalrXUtnFEMI/K7MDENG/bPxRfiCY" + "EXAMPLEKEY",
        "AKIA" + "1234567890ABCDEF",
        "ghp_" + "x" * 36,
        "ghp_" + noise(8) + "X" * 28,
        "ghp_" + "a1b2c3d4e5f6g7h8i9j0k1l2m3n4o5p6q7r8",
        "ghp_" + string.ascii_lowercase + string.digits,
        "ghp_" + "abc123" * 6,
        "ghs_" + "16C7e42F292c" + "6912E7710c838347Ae178B4a",
        "hf_" + "thisisjustsomethingtoshowinthemanual",
        "sk-ant-api03-" + "YOUR_API_KEY_GOES_HERE_" + "0" * 20,
        "xoxb-" + "0000000000-0000000000-abcdefghijklmnop",
        "https://hooks.slack.com/services/" + "T00000000/B00000000/" + "X" * 24,
        "sk_test_" + noise(24),
        "API_KEY=" + "acme_test_" + noise(31) + "7",
        "API_KEY=" + "pk_live_" + noise(31) + "7",
        "API_KEY=" + "pk_" + noise(34, HEX),
        "ghp_" + "aB3dE5fG7hI9jK1lM3nO5pQ7rS9tU1vW3xY5",
        "sk-proj-" + "abc123def456ghi789jkl012mno345pqr678stu901vwx",
        "sk-proj-" + "TODO_FILL_ME_IN_BEFORE_DEPLOYING_TO_PRODUCTION_1",
        "glpat-" + "not-a-real-key-at-all-1",
        "api_key = " + "LLM_GPT4_TURBO_KMS_PRD_V2_CFG_2024",
        "api_key = " + "settings.x509ClientTlsCfgV2Passphrase",
        "AKIA" + "MYACCESSKEYID123",
        "AWS_SECRET=" + "prod/payments/database/credentials-2024",
        "hf_" + "downloadModelSnapshotFromRepositoryAsync()",
        "hvs." + "get_configuration_for_region_2()",
        f"{BEGIN}\n{BODY[0]}\n[REDACTED]\n{END}",
        "AccountKey=" + "Eby8vdM02xNO" + noise(74) + "==",
        f'if text.startswith("{BEGIN}"):\n    return parse_the_private_key_from(text)',
        f'HEADER = "{BEGIN}"\nFOOTER = "{END}"',
        f"{BEGIN}\n...\n{END}",
        f"{BEGIN}\n<paste your key here>\n{END}",
        f"{BEGIN}\n{BODY[0][:40]}...\n{END}",
        f"{BEGIN}\n{BODY[0]}\n...\n{END}",
        f"{BEGIN}\n{'X' * 64}\n{END}",
    ],
    ids=range(36),
)
def test_a_placeholder_is_advice_at_most(text):
    assert not any(finding.serious for finding in findings(text))


@pytest.mark.parametrize(
    "text",
    [
        KEY,
        KEY.replace("\n", "\\n"),
        KEY.replace("\n", " "),
        textwrap.indent(KEY, "    # "),
        '"' + KEY.replace("\n", '\\n" +\n  "') + '"',
        KEY.replace("\n", "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\n", 1),
        KEY.replace("PRIVATE", "OPENSSH PRIVATE").replace(
            "MIIE", "b3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQAAAAAAAAABAAAAMwAAAAtzc2gtZW"
        ),
        "tls.key: " + base64.b64encode(KEY.encode()).decode(),
    ],
    ids=range(8),
)
def test_a_private_key_is_serious_however_it_is_laid_out(text):
    assert [each.message[:11] for each in findings(text) if each.serious] == ["Private Key"]


@pytest.mark.parametrize(
    "text", [f"ACME_API_KEY={noise(40)}7", f"postgres://app:{noise(16)}@db/app"], ids=range(2)
)
def test_a_random_value_in_a_secret_s_place_is_advice(text):
    assert [finding.serious for finding in findings(text)] == [False]
    assert analyse_diff(adding({"notes.txt": text + "\n"}))["sensitive"]


def test_a_key_that_replaces_another_under_the_same_header_is_serious(repo, review):
    repo.commit({"id": KEY})
    repo.propose({"id": KEY.replace(BODY[2], noise(64, seed=1))})
    assert "id:4: serious: Private Key" in review().out


@pytest.mark.parametrize("afterwards", [{"a.txt": "KEY=\n"}, {"a.txt": None}])
def test_a_token_that_only_the_branch_s_history_holds_is_serious(repo, review, afterwards):
    leaked = repo.propose({"a.txt": LEAK})
    repo.commit(afterwards)
    ran = review()
    assert ran.status == 1
    assert f"a.txt:1: serious: AWS Access Key: commit {leaked[:10]} holds it" in ran.out


def test_so_is_one_in_a_commit_s_message(repo, review):
    repo.commit({"a.txt": "a\n"}, message=f"Try it\n\n{LEAK}")
    assert "(commit message):3: serious: AWS Access Key" in review().out


def test_so_is_one_that_a_merge_brought_in(repo, review):
    repo.commit({"a.txt": "a\n"})
    repo.propose({"b.txt": "b\n"})
    repo.git("checkout", "-q", "main")
    repo.commit({"c.txt": "c\n"})
    repo.git("checkout", "-q", "proposal")
    repo.git("merge", "--no-commit", "main")
    repo.commit({"a.txt": LEAK})
    repo.commit({"a.txt": "a\n"})
    assert "a.txt:1: serious" in review().out


def test_one_that_the_base_branch_brought_is_not_the_branch_s(repo, review):
    repo.propose({"b.txt": "b\n"})
    repo.git("checkout", "-q", "main")
    repo.commit({"a.txt": LEAK})
    repo.git("checkout", "-q", "proposal")
    repo.git("merge", "--no-edit", "main")
    repo.commit({"a.txt": LEAK + "more\n"})
    repo.commit({"a.txt": LEAK + "less\n"})
    assert review().status == 0


def test_a_token_that_stays_is_reported_once(repo, review):
    repo.propose({"a.txt": LEAK})
    repo.commit({"a.txt": LEAK + "more\n"})
    assert review().out.count("serious") == 1
