"""Checksums, which tell a damaged row from a whole one. They are no defence against forgery.

One covers what is read from a row, and the row's place: its tenant, its case's id, and numbers
such as its seq. So a row that turns up elsewhere is damaged too, and one that is copied to another
database with its case is not. The low 16 bits leave out the data, and so outlast an erasure.
Both parts are CRCs, which notice every change of a single bit.
"""

from binascii import crc32, crc_hqx

OUTLINE_BITS = 0xFFFF


def checksum(tenant: str, case_id: str, seq: int, at: int, outline: bytes, data: bytes) -> int:
    """A signed number of 48 bits, which SQLite keeps in six bytes.

    A snapshot gives its format for `at`. A recalled piece gives its ordinal for `seq`, and its
    kind for `outline`.
    """
    head = f"{tenant} {case_id} {seq!r} {at!r} ".encode() + outline
    return (crc32(data, crc32(head)) - 0x8000_0000) << 16 | crc_hqx(head, 0xFFFF)


def matches(
    found: object, tenant: str, case_id: str, seq: int, at: int, outline: object, data: object
) -> bool:
    """Whether a row is as it was written. With `data` None, only the rest is checked.

    SQLite keeps a type with each value, so damage can change that too. A row of format 1 has no
    checksum, and only its types are checked.
    """
    if type(seq) is not int or type(at) is not int or type(outline) is not bytes:
        return False
    if data is None:
        expected = checksum(tenant, case_id, seq, at, outline, b"") & OUTLINE_BITS
        return found is None or (type(found) is int and found & OUTLINE_BITS == expected)
    return type(data) is bytes and found in (
        None,
        checksum(tenant, case_id, seq, at, outline, data),
    )
