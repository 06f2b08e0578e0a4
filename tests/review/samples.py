"""Text for reviews to find. It is put together here, so that no scanner finds it in this file."""

import random
import string

AWS_KEY = "AKIA" + "Q3VJ7ZP2M5XW4T6R"
LEAK = f'KEY = "{AWS_KEY}"\n'
PRIVATE_KEY = (
    "-----BEGIN RSA " + "PRIVATE KEY-----\nMIIBOgIBAAJBAKj34\n-----END RSA PRIVATE KEY-----\n"
)
HARMLESS = "def total(prices):\n    return sum(prices)\n"
PICTURE = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
LARGE = "".join(f"line {number}\n" for number in range(501))


def stored_bytes(db):
    return b"".join(file.read_bytes() for file in db.parent.glob(f"{db.name}*") if file.is_file())


def noise(length, alphabet=string.ascii_letters + string.digits, *, seed=0):
    return "".join(random.Random(f"{length} {seed}").choices(alphabet, k=length))
