"""The formats of providers' tokens.

Each is also known to Kingfisher 2.14, Gitleaks 8.30, CredSweeper 1.19 or detect-secrets 1.5.
Some are narrower here, since a match rejects a change. Most lengths are only lower bounds, since
providers lengthen tokens without notice. No list is complete, so a random value also counts by the
name that it is given.
"""

import re
from collections.abc import Iterator
from functools import cache

_HEX = "[0-9a-fA-F]"
_ALNUM = "[A-Za-z0-9]"
_WORD = "[A-Za-z0-9_]"
_URL64 = "[A-Za-z0-9_-]"
_BASE64 = "[A-Za-z0-9+/]"
_ANY64 = "[A-Za-z0-9+/=_-]"
_END = "(?![A-Za-z0-9])"
_QUOTE = r"""(?:\\?["'`])?"""
# As in `"KEY": "`, `env["KEY"] = '`, `KEY: str = "` and a Dockerfile's `KEY `.
_IS = rf"{_QUOTE}\]?(?:\s{{0,20}}(?::=|=>|:\s?\w{{1,12}}\s=|[:=,>])\s{{0,20}}|\s{{1,20}}){_QUOTE}"


def _run(alphabet: str, least: int) -> str:
    return f"{alphabet}{{{least},2000}}"


def _exactly(alphabet: str, length: int) -> str:
    return f"{alphabet}{{{length}}}{_END}"


# The kind, what marks it, and the secret that follows.
_FORMATS = (
    # Code, packages and builds
    ("GitHub Token", "gh[pousr]_", _run(_WORD, 36)),
    ("GitHub Token", "github_pat_", _run(_WORD, 70)),
    ("GitHub Token", r"ghs_\d+_eyJ", _run("[A-Za-z0-9_.-]", 60)),
    ("GitLab Token", "gl(?:pat|dt|ft|soat|rtr?|wt|cbt|imt|ptt|agent|oas|ffct)-", _run(_URL64, 20)),
    ("GitLab Token", "GR1348941", _run(_URL64, 20)),
    ("Atlassian Token", "AT[AC]T", _run(_ANY64, 100)),
    ("Bitbucket Token", "BBDC-", _run(_ANY64, 32)),
    ("npm Token", "npm_", _run(_ALNUM, 36)),
    ("npm Token", ":_authToken=", _exactly("[0-9a-f-]", 36)),
    ("PyPI Token", "pypi-AgE(?:IcHlwaS5vcmc|NdGVzdC5weXBpLm9yZ)", _run(_URL64, 50)),
    ("RubyGems Token", "rubygems_", _run(_HEX, 48)),
    ("NuGet Key", "oy2", _exactly("[a-z0-9]", 43)),
    ("crates.io Token", "cio", _exactly(_ALNUM, 32)),
    ("Clojars Token", "CLOJARS_", _run(_ALNUM, 60)),
    ("Packagist Token", "packagist_(?:ort|out|acs)_", _run(_HEX, 64)),
    ("Docker Hub Token", "dckr_[po]at_", _run(_URL64, 27)),
    ("Docker Swarm Token", "SWM(?:TKN|KEY)-1-", _run(_ANY64, 40)),
    ("Artifactory Token", "AKCp|cmVmd", f"{_ALNUM}{{59,70}}{_END}"),
    ("CircleCI Token", "CCIP(?:AT|RJ)_", _run(_WORD, 60)),
    ("Buildkite Token", "bk(?:ua|aa|aj|ar|ct|pt|pat|ps)_", _run(_URL64, 40)),
    ("SonarQube Token", "sq[upa]_", _run(_HEX, 40)),
    ("Sourcegraph or Segment Token", "sgp_", _run(_WORD, 40)),
    ("Postman Key", "PMA[KT]-", _run("[A-Za-z0-9-]", 26)),
    ("Cloudsmith Key", "csa_", _run(_ALNUM, 36)),
    ("Mergify Key", "mergify_application_key_", _run(_URL64, 40)),
    ("Octopus Deploy Key", "API-", _exactly("[A-Z0-9]", 26)),
    ("Ionic Token", "ion_", _exactly(_ALNUM, 42)),
    ("ReadMe Key", "rdme_", _run(_ALNUM, 70)),
    ("Deno Token", "dd[po]_", _run(_ALNUM, 36)),
    # Models
    ("Anthropic Key", r"sk-ant-[a-z]{3,8}\d\d-", _run(_URL64, 40)),
    ("OpenAI Token", "sk-(?:proj|svcacct|admin|None)-", _run(_URL64, 40)),
    ("OpenAI Token", "sk-", f"{_URL64}{{20,200}}T3BlbkFJ{_run(_URL64, 20)}"),
    ("OpenRouter Key", r"sk-or-v\d+-", _run(_ALNUM, 40)),
    ("Langfuse Key", "sk-lf-", _run("[0-9a-f-]", 36)),
    ("Model Provider's Key", "sk-", f"{_exactly(_HEX, 32)}|{_exactly(_ALNUM, 48)}"),
    ("MiniMax Key", "sk-api-", _run(_URL64, 100)),
    ("Hugging Face Token", "hf_|api_org_", _run(_ALNUM, 34)),
    ("Groq Key", "gsk_", _run(_ALNUM, 48)),
    ("xAI Key", "xai-", _run(_URL64, 70)),
    ("Perplexity Key", "pplx-", _run(_ALNUM, 40)),
    ("Replicate Token", "r8_", _run(_ALNUM, 37)),
    ("Cerebras Key", "csk-", _run(_ALNUM, 48)),
    ("Together Key", "tgp_v1_", _run(_URL64, 43)),
    ("NVIDIA Key", "nvapi-", _run(_URL64, 60)),
    ("LangSmith Key", "lsv2_(?:pt|sk)_", _run("[0-9a-fA-F_]", 32)),
    ("LlamaCloud Key", "llx-", _run(_URL64, 44)),
    ("Pinecone Key", "pcsk_", _run(_WORD, 60)),
    ("Weights & Biases Key", "wandb_v1_", _run(_WORD, 70)),
    ("RunPod Key", "rpa_", _run(_ALNUM, 46)),
    ("ElevenLabs Key", "sk_", _exactly(_HEX, 48)),
    ("Voyage Key", "pa-", _exactly(_URL64, 43)),
    ("Cartesia Key", "sk_car_", _run(_WORD, 20)),
    ("Devin Key", "apk_user_|cog_", _run(_BASE64, 52)),
    ("Apify Token", "apify_api_", _run(_ALNUM, 34)),
    ("Tavily Key", "tvly-", _run(_URL64, 32)),
    # Clouds and databases
    ("AWS Access Key", "AKIA|ASIA|ABIA|ACCA|A3T[A-Z0-9]", _exactly("[A-Z0-9]", 16)),
    ("AWS Bedrock Key", "ABSK|bedrock-api-key-", _run(_BASE64, 100)),
    ("Google API Key", "AIza", _exactly(_URL64, 35)),
    ("Google API Key", r"AQ\.Ab8RN6", _run(_URL64, 40)),
    ("Google OAuth Secret", "GOCSPX-", _run(_URL64, 28)),
    ("Google OAuth Token", r"ya29\.", _run("[A-Za-z0-9_.-]", 60)),
    ("Google OAuth Token", "1//0", _run(_URL64, 60)),
    ("Azure Key", f"(?={_ALNUM}{{52}}JQQJ9[9DH])", _run(_ALNUM, 84)),
    ("Azure Storage Account access key", "AccountKey=", _run(_BASE64, 86)),
    ("Azure Shared Access Key", "SharedAccessKey=", _run(_BASE64, 43)),
    ("Microsoft Entra Secret", r"[\w~.]{3}\dQ~", "[A-Za-z0-9_~.-]{31,34}"),
    ("Alibaba Access Key", "LTAI", f"{_ALNUM}{{17,21}}{_END}"),
    ("Yandex Key", "AQVN", f"{_URL64}{{35,38}}{_END}"),
    ("DigitalOcean Token", "do[oprs]_v1_", _run(_HEX, 64)),
    ("Cloudflare Token", "cf(?:ut|at|k)_", _run(_ALNUM, 40)),
    ("Cloudflare Origin Key", r"v1\.0-", _run("[0-9a-f-]", 171)),
    ("OpenShift Token", "sha256~", _exactly(_URL64, 43)),
    ("UpCloud Token", "ucat_", _run(_ALNUM, 24)),
    ("Scalingo Token", "tk-us-", _run(_URL64, 48)),
    ("Astra Token", "AstraCS:", _run("[A-Za-z0-9:]", 20)),
    ("Harness Key", rf"[ps]at\.{_URL64}{{22}}\.{_HEX}{{24}}\.", _run(_ALNUM, 20)),
    ("Infracost Token", "ico-", _exactly(_ALNUM, 32)),
    ("Heroku Key", "HRKU-", _run(_URL64, 36)),
    ("Vercel Token", "vc[kpiar]_", _run(_URL64, 56)),
    ("Netlify Token", "nfp_", _run(_ALNUM, 36)),
    ("Render Key", "rnd_", _exactly(_ALNUM, 28)),
    ("Fly.io Token", "FlyV1 |fm1[ar]_|fm2_", _run(r"[\w+/=,-]", 100)),
    ("Fly.io Token", "fo1_", _exactly(_URL64, 43)),
    ("Databricks Token", "dapi", _exactly(_HEX, 32)),
    ("Supabase Key", "sbp_|sb_secret_", _run(_URL64, 31)),
    ("PlanetScale Token", "pscale_(?:tkn|oauth|pw)_", _run(r"[\w=.-]", 32)),
    ("Neon Key", "napi_", _run(_ALNUM, 64)),
    ("MongoDB Atlas Secret", "mdb_sa_sk_", _run(_URL64, 40)),
    ("CockroachDB Key", "CCDB1_", _run(_WORD, 60)),
    ("Elastic Cloud Key", "essu_", _run(_URL64, 60)),
    ("Terraform Token", rf"{_ALNUM}{{14}}\.atlasv1\.", _run(_ANY64, 60)),
    ("Pulumi Token", "pul-", _run(_HEX, 40)),
    ("Prefect Key", "pn[ub]_", _run(_ALNUM, 36)),
    ("Tailscale Key", "tskey-[a-z]{3,8}-", _run(_URL64, 20)),
    # Secrets and monitoring
    ("Vault Token", r"hv[sbr]\.", _run(_URL64, 24)),
    ("Doppler Token", r"dp\.(?:pt|st|sa|ct|scim|audit)\.(?:[\w-]{1,35}\.)?", _run(_ALNUM, 40)),
    ("1Password Token", "ops_eyJ", _run(_ANY64, 100)),
    ("1Password Secret Key", "A3-(?=[A-Z0-9]{6}-)", "[A-Z0-9-]{36,37}"),
    ("Aikido Token", "AIK_(?:CI|SECRET)_", _run(_ALNUM, 20)),
    ("Rootly Key", "rootly_", _run(_HEX, 64)),
    ("age Secret Key", "AGE-SECRET-KEY-1", _run("[A-Z0-9]", 58)),
    ("Grafana Token", "glsa_|glc_|eyJrIjoi", _run(_ANY64, 40)),
    ("Sentry Token", "sntry[su]_", _run(_ANY64, 60)),
    ("New Relic Key", "NRAK-|NRII-", _run(_URL64, 25)),
    ("Dynatrace Token", r"dt0[cs]\d\d\.", _run("[A-Za-z0-9.]", 80)),
    ("PostHog Key", "phx_", _run(_URL64, 41)),
    # Messages, payments and work
    ("Slack Token", r"xox[abeoprsc]-(?=\d)|xapp-(?=\d)", _run(_URL64, 16)),
    ("Slack Token", "xoxd-", _run(r"[\w/+%-]", 100)),
    ("Slack Token", r"hooks\.slack\.com/(?:services|workflows|triggers)/", _run("[\\w/]", 40)),
    ("Discord Webhook", r"discord(?:app)?\.com/api/webhooks/\d+/", _run(_URL64, 60)),
    ("Discord Bot Token", f"[MNO](?={_URL64}{{23,25}}\\.{_URL64}{{6}}\\.{_URL64}{{27,38}}{_END})",
     "[A-Za-z0-9_.-]{58,72}"),
    ("Teams Webhook", r"office\.com/webhookb2/[\w@-]{73}/IncomingWebhook/", _run(_ALNUM, 32)),
    ("Telegram Bot Token", r"(?:bot)?\d{8,10}:AA", _exactly(_URL64, 33)),
    ("SendGrid API Key", r"SG\.", rf"{_URL64}{{22}}\.{_URL64}{{43}}"),
    ("Mailchimp Key", "", r"[0-9a-f]{32}(?=-us\d\d?\b)"),
    ("Klaviyo Key", rf"(?i:klaviyo)[\w.-]{{0,24}}{_IS}pk_", _exactly("[a-z0-9]", 34)),
    ("Nylas Key", "nyk_", _run(_URL64, 67)),
    ("Brevo Key", "xkeysib-", _run(_URL64, 64)),
    ("MailerSend Token", r"mlsn\.", _run(_ALNUM, 30)),
    ("OneSignal Key", "os_v2_(?:app|org)_", _run(_ALNUM, 100)),
    ("Meta Token", "(?<![+/])EAA[MC]", f"{_ALNUM}{{100,400}}(?![A-Za-z0-9+/=])"),
    ("Resend Key", "re_", f"{_ALNUM}{{8}}_{_exactly(_ALNUM, 24)}"),
    ("Twilio Key", "SK", _exactly(_HEX, 32)),
    ("Stripe Access Key", "[sr]k_(?:live|prod)_", _run(_ALNUM, 20)),
    ("Stripe Webhook Secret", "whsec_", _run(_BASE64, 24)),
    ("Square OAuth Secret", "sq0(?:csp|atp)-", _run(_URL64, 22)),
    ("Square Token", "(?<![+/])EAAA", f"{_URL64}{{60}}(?![A-Za-z0-9+/=_-])"),
    ("Onfido Token", r"api_live(?:_us|_ca)?\.", _run("[A-Za-z0-9_.-]", 20)),
    ("Persona Key", "persona_production_", _run(_URL64, 20)),
    ("Paddle Key", "pdl_live_apikey_", _run(_WORD, 50)),
    ("Polar Token", "polar_[op]?at_", _run(_URL64, 40)),
    ("Xendit Key", "xnd_production_", _run(_ALNUM, 56)),
    ("Mercury Token", "mercury_production_", _run(_WORD, 50)),
    ("Ramp Secret", "ramp_sec_", _run(_ALNUM, 48)),
    ("Duffel Token", "duffel_live_", _run(_ANY64, 43)),
    ("EasyPost Key", "EZAK", _exactly(_ALNUM, 54)),
    ("Shippo Token", "shippo_live_", _run(_HEX, 40)),
    ("Salesforce Token", f"00D{_ALNUM}{{12}}!", _run(r"[\w.-]", 80)),
    ("Adobe Secret", "p8e-", _exactly(_URL64, 32)),
    ("Canva Secret", "cnvca", _run(_URL64, 51)),
    ("Frame.io Token", "fio-u-", _run(_ANY64, 64)),
    ("Shopify Token", "shp(?:at|ca|pa|ss|tka)_", _run(_HEX, 32)),
    ("Linear Key", "lin_api_", _run(_ALNUM, 40)),
    ("Notion Token", "ntn_", _run(_ALNUM, 40)),
    ("Dropbox Token", r"sl\.(?:u\.)?", _run(_URL64, 77)),
    ("Miro Token", "eyJtaXJv", _run(_URL64, 31)),
    ("Typeform Token", "tfp_", _run(_URL64, 56)),
    ("Pinterest Token", "pina_", _run(_URL64, 20)),
    ("WakaTime Key", "waka_", _run(_URL64, 36)),
    ("Figma Token", "figd_", _run(_URL64, 38)),
    ("Airtable Token", rf"pat{_ALNUM}{{14}}\.", _run(_HEX, 64)),
)  # fmt: skip

# These providers' tokens have no mark, so only the name that they are given tells them.
_PROVIDERS = (
    "anthropic|asana|assemblyai|auth0|aws|azure|bitbucket|brave|circleci|cloudflare|cloudinary"
    "|cohere|coinbase|confluent|datadog|dd(?=_)|deepgram|deepseek|discord|dropbox|facebook|fastly"
    "|fireworks|gemini|gitea|github|gitlab|hcp|heroku|hetzner|hubspot|ibm|intercom|jira|klaviyo"
    "|launchdarkly|linkedin|linode|mailgun|mistral|netlify|ngrok|okta|openai|pagerduty|paypal"
    "|pinecone|plaid|postmark|scaleway|slack|snyk|together|twilio|twitch|twitter|upstash|vercel"
    "|voyage|vultr|wandb|zendesk"
)
_KEY_NAME = "(?:api|auth|access|secret|admin|app)[_.-]?(?:key|token)"
_SECRET_NAME = f"{_KEY_NAME}|token|secret"
_NAMED = rf"(?i:(?:{_PROVIDERS})[\w.-]{{0,24}}?(?:{_SECRET_NAME})|secret_?access_?key){_IS}"
# Most providers mark their tokens with a few short words, which also say if one is for all to see.
_HARMLESS = r"(?i:(?:[a-z0-9]+[_.-]){0,2}(?:pk|pub|public|publishable|phc|test|sandbox)[_.-])"
_ANY_MARK = rf"(?!{_HARMLESS})(?:(?![0-9a-f]{{8}}-)[A-Za-z][A-Za-z0-9]{{1,11}}[_-]){{1,3}}"
_RANDOM = (
    rf"(?={_ANY64}{{0,99}}\d)(?={_ANY64}{{0,99}}[A-Za-z]){_BASE64}{_run(_ANY64, 31)}(?![\w.(])"
)
# A variable's name may have a digit too, but hardly so long a part.
_RANDOM_REST = (
    rf"(?=[A-Za-z_-]{{0,99}}\d)(?={_URL64}{{0,99}}{_ALNUM}{{16}}){_run(_URL64, 24)}(?![\w(])"
)

# Inside a word, `weighs_` would be a GitHub token. One also begins after \n, \u0022, %3D or a
# terminal's colour, and after a character whose second byte is a letter, as in Shift JIS.
_START = (
    r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]|[\x80-\xff].)|(?<=\\u....)|(?<=%[0-9A-Fa-f]{2})"
    r"|(?<=[\[;]\dm)|(?<=[\[;]\d\dm))"
)
_LONG_ENOUGH = re.compile(r"[\w+/=.~:-]{20}")


def tokens_in(text: str) -> Iterator[tuple[str, str]]:
    """The kind of each, and its secret part."""
    if not _LONG_ENOUGH.search(text):
        return
    rest, end = [], 0
    for found in _marked().finditer(text):
        yield _FORMATS[(found.lastindex or 1) - 1][0], found[found.lastindex or 1]
        rest.append(text[end : found.start()])
        end = found.end()
    for part in (*rest, text[end:]):
        for found in _named().finditer(part):
            yield "Provider's Secret", found[1] or found[2]


def unknown_token_in(text: str) -> str | None:
    """Something random that is given the name of a secret, or is the password in a URL."""
    found = _LONG_ENOUGH.search(text) and _unknown().search(text)
    return (found[1] or found[2]) if found else None


@cache
def _marked() -> re.Pattern[str]:
    formats = "|".join(f"(?:{mark})({secret})" for _, mark, secret in _FORMATS)
    return re.compile(f"{_START}(?={_ALNUM}|:_)(?:{formats})", re.ASCII)


@cache
def _named() -> re.Pattern[str]:
    of_known_provider = f"{_START}{_NAMED}(?!{_HARMLESS})({_RANDOM})"
    of_any = f"(?i:{_KEY_NAME}|bearer){_IS}{_ANY_MARK}({_RANDOM_REST})"
    return re.compile(f"{of_known_provider}|{of_any}", re.ASCII)


@cache
def _unknown() -> re.Pattern[str]:
    named = f"(?i:{_SECRET_NAME}|password|bearer){_IS}({_RANDOM})"
    return re.compile(rf"{named}|://[\w.%-]{{0,99}}:([\w%+=.~-]{{12,200}})@", re.ASCII)
