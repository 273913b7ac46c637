"""libstitch against published vectors and OpenSSL.

Every call goes through checked_call, which watches the registers, and every buffer touches a guard
page unless a test moves it away.
"""

import ctypes
import mmap
import random
import re
from functools import cache

import cryptography_vectors
import pytest
from cryptography.hazmat.primitives import hashes, hmac
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from support import BUILD, host_flags

LIBRARY = BUILD / "test/libstitch.so"
OK, BAD_LENGTH, BAD_PATH = range(3)
PATH_FLAGS = {"westmere": {"aes", "ssse3"}, "sha-ni": {"aes", "ssse3", "sha_ni"}}
NOT_PATHS = [len(PATH_FLAGS), 255, 2**32 - 1]
BLOCK = 16
TAG_SIZE = 20
FILLER = b"\xa5"
PROT_NONE = 0

CIPHER_SECRET = bytes(range(16))
MAC_SECRET = bytes(range(100, 120))
IV = bytes(range(200, 216))

libc = ctypes.CDLL(None)


@cache
def library():
    lib = ctypes.CDLL(str(LIBRARY))
    lib.stitch_path_name.restype = ctypes.c_char_p
    lib.stitch_path_supported.restype = ctypes.c_bool
    return lib


class Buffer:
    """Bytes between two inaccessible pages, `gap` bytes away from the one at `edge`."""

    def __init__(self, content, edge="end", gap=0):
        page = mmap.PAGESIZE
        self.size = len(content)
        self._room = ((self.size + gap) // page + 1) * page
        self._start = gap if edge == "start" else self._room - gap - self.size
        self._map = mmap.mmap(-1, self._room + 2 * page)
        self._map[page:-page] = (FILLER * self._start + content).ljust(self._room, FILLER)
        base = ctypes.addressof(ctypes.c_char.from_buffer(self._map))
        for guard in (base, base + page + self._room):
            assert libc.mprotect(ctypes.c_void_p(guard), ctypes.c_size_t(page), PROT_NONE) == 0
        self.address = base + page + self._start

    def read(self):
        """The content, once it is clear that nothing around it has changed."""
        room = self._map[mmap.PAGESIZE : -mmap.PAGESIZE]
        end = self._start + self.size
        assert room[: self._start] + room[end:] == FILLER * (self._room - self.size)
        return room[self._start : end]


def checked_call(name, *arguments):
    """The function's result, and the mask of the registers that it left in a bad state."""
    words = (ctypes.c_uint64 * 8)(*(getattr(a, "address", a) for a in arguments))
    result = ctypes.c_uint32()
    spoiled = library().checked_call(getattr(library(), name), words, ctypes.byref(result))
    return result.value, spoiled


def call(name, *arguments):
    result, spoiled = checked_call(f"stitch_{name}", *arguments)
    assert spoiled == 0
    return result


def blank_key(kind):
    return Buffer(FILLER * ctypes.c_size_t.in_dll(library(), f"{kind}_key_size").value)


@cache
def cipher_key(secret=CIPHER_SECRET):
    key = blank_key("aes")
    assert call("aes_init", key, Buffer(secret), len(secret)) == OK
    return key


@cache
def mac_key(secret=MAC_SECRET):
    key = blank_key("hmac_sha1")
    call("hmac_sha1_init", key, Buffer(secret), len(secret))
    return key


def encrypt(path, message, secret=CIPHER_SECRET, iv=IV, in_place=False, **place):
    source = Buffer(message, **place)
    out = source if in_place else Buffer(bytes(len(message)), **place)
    arguments = (cipher_key(secret), Buffer(iv, **place), source, out, len(message))
    assert call("aes_cbc_encrypt", path, *arguments) == OK
    assert in_place or source.read() == message
    return out.read()


def authenticate(path, message, secret=MAC_SECRET, **place):
    source, tag = Buffer(message, **place), Buffer(bytes(TAG_SIZE), **place)
    assert call("hmac_sha1", path, mac_key(secret), source, len(message), tag) == OK
    assert source.read() == message
    return tag.read()


def seal(path, message, secret=CIPHER_SECRET, iv=IV, mac=MAC_SECRET, in_place=False, **place):
    source, tag = Buffer(message, **place), Buffer(bytes(TAG_SIZE), **place)
    out = source if in_place else Buffer(bytes(len(message)), **place)
    arguments = (cipher_key(secret), mac_key(mac), Buffer(iv, **place), source, out, len(message))
    assert call("aes_cbc_hmac_sha1_seal", path, *arguments, tag) == OK
    assert in_place or source.read() == message
    return out.read(), tag.read()


def openssl_encrypt(message, secret=CIPHER_SECRET, iv=IV):
    return Cipher(algorithms.AES(secret), modes.CBC(iv)).encryptor().update(message)


def openssl_authenticate(message, secret=MAC_SECRET):
    mac = hmac.HMAC(secret, hashes.SHA1())
    mac.update(message)
    return mac.finalize()


def openssl_seal(message, secret=CIPHER_SECRET, iv=IV, mac=MAC_SECRET):
    ciphertext = openssl_encrypt(message, secret, iv)
    return ciphertext, openssl_authenticate(ciphertext, mac)


def published_vectors(name, *fields):
    """The given hexadecimal fields of each record in a file of `name = value` lines."""
    with cryptography_vectors.open_vector_file(name, "r") as file:
        text = file.read()
    columns = [re.findall(rf"^{field} = (\w+)", text, re.M) for field in fields]
    assert columns[0]
    return [[bytes.fromhex(value) for value in row] for row in zip(*columns, strict=True)]


@pytest.fixture(params=PATH_FLAGS)
def path(request):
    if not PATH_FLAGS[request.param] <= host_flags():
        pytest.skip(f"this CPU lacks the path {request.param}")
    return list(PATH_FLAGS).index(request.param)


@pytest.fixture
def rng(request):
    return random.Random(request.node.name)


needs_a_path = pytest.mark.skipif(
    not PATH_FLAGS["westmere"] <= host_flags(), reason="this CPU lacks every path"
)


def test_checked_call_notices_spoiled_registers():
    assert checked_call("misbehave")[1] == 0b111_1111


@pytest.mark.parametrize(("number", "name"), list(enumerate(PATH_FLAGS)))
def test_a_path_is_named_and_supported_as_linux_reports(number, name):
    assert library().stitch_path_name(number) == name.encode()
    assert library().stitch_path_supported(number) == (PATH_FLAGS[name] <= host_flags())


@pytest.mark.parametrize("kind", ["GFSbox", "KeySbox", "MMT", "VarKey", "VarTxt"])
def test_cbc_and_seal_match_nist_vectors(path, kind):
    name = f"ciphers/AES/CBC/CBC{kind}128.rsp"
    for key, iv, plain, cipher in published_vectors(name, "KEY", "IV", "PLAINTEXT", "CIPHERTEXT"):
        assert encrypt(path, plain, key, iv) == cipher
        assert seal(path, plain, key, iv) == (cipher, openssl_authenticate(cipher))


def test_hmac_matches_rfc_2202(path):
    for key, message, tag in published_vectors("HMAC/rfc-2202-sha1.txt", "Key", "Msg", "MD"):
        assert authenticate(path, message, key) == tag


@pytest.mark.parametrize("edge", ["start", "end"])
def test_hmac_matches_openssl_at_every_length(path, rng, edge):
    for size in range(1024 + 1):
        message = rng.randbytes(size)
        assert authenticate(path, message, edge=edge) == openssl_authenticate(message), size


def test_hmac_takes_a_key_of_any_length(path, rng):
    for size in [*range(260), 10_000]:
        secret = rng.randbytes(size)
        assert authenticate(path, b"text", secret) == openssl_authenticate(b"text", secret), size


@pytest.mark.parametrize("edge", ["start", "end"])
@pytest.mark.parametrize("in_place", [False, True])
def test_cbc_and_seal_match_openssl_at_every_length(path, rng, edge, in_place):
    for size in range(0, 1024 + 1, BLOCK):
        message = rng.randbytes(size)
        ciphertext, tag = openssl_seal(message)
        assert encrypt(path, message, in_place=in_place, edge=edge) == ciphertext, size
        assert seal(path, message, in_place=in_place, edge=edge) == (ciphertext, tag), size


@pytest.mark.parametrize("in_place", [False, True])
def test_long_messages_match_openssl_at_every_alignment(path, rng, in_place):
    for gap in range(64):
        secret, iv, mac = rng.randbytes(16), rng.randbytes(BLOCK), rng.randbytes(20)
        ragged = rng.randbytes(rng.randrange(1024, 140_000))
        message = ragged[: len(ragged) // BLOCK * BLOCK]
        ciphertext, tag = openssl_seal(message, secret, iv, mac)
        assert encrypt(path, message, secret, iv, in_place, gap=gap) == ciphertext
        assert seal(path, message, secret, iv, mac, in_place, gap=gap) == (ciphertext, tag)
        assert authenticate(path, ragged, mac, gap=gap) == openssl_authenticate(ragged, mac)


def test_an_empty_buffer_may_be_null(path):
    key, iv = blank_key("hmac_sha1"), Buffer(IV)
    lone_tag, sealed_tag = Buffer(bytes(TAG_SIZE)), Buffer(bytes(TAG_SIZE))
    call("hmac_sha1_init", key, 0, 0)
    assert call("aes_cbc_encrypt", path, cipher_key(), iv, 0, 0, 0) == OK
    assert call("hmac_sha1", path, key, 0, 0, lone_tag) == OK
    assert call("aes_cbc_hmac_sha1_seal", path, cipher_key(), key, iv, 0, 0, 0, sealed_tag) == OK
    assert lone_tag.read() == sealed_tag.read() == openssl_authenticate(b"", b"")


def assert_cipher_calls_refused(path, size, status):
    source, out, tag = Buffer(bytes(size)), Buffer(FILLER * size), Buffer(FILLER * TAG_SIZE)
    data = (Buffer(IV), source, out, size)
    assert call("aes_cbc_encrypt", path, cipher_key(), *data) == status
    assert call("aes_cbc_hmac_sha1_seal", path, cipher_key(), mac_key(), *data, tag) == status
    assert out.read() + tag.read() == FILLER * (size + TAG_SIZE)


def test_a_partial_block_is_refused_and_nothing_written(path):
    for size in range(1024):
        if size % BLOCK:
            assert_cipher_calls_refused(path, size, BAD_LENGTH)


@needs_a_path
@pytest.mark.parametrize("number", NOT_PATHS)
@pytest.mark.parametrize("size", [0, 64])
def test_a_bad_path_is_refused_and_nothing_written(number, size):
    assert_cipher_calls_refused(number, size, BAD_PATH)
    tag = Buffer(FILLER * TAG_SIZE)
    assert call("hmac_sha1", number, mac_key(), Buffer(bytes(size)), size, tag) == BAD_PATH
    assert tag.read() == FILLER * TAG_SIZE


@pytest.mark.parametrize("number", NOT_PATHS)
def test_a_bad_path_has_no_name_and_no_support(number):
    assert library().stitch_path_name(number) is None
    assert not library().stitch_path_supported(number)


@pytest.mark.parametrize("size", [0, 15, 17, 24, 32])
def test_a_bad_aes_key_size_is_refused_and_nothing_written(size):
    key = blank_key("aes")
    assert call("aes_init", key, Buffer(bytes(size)), size) == BAD_LENGTH
    assert key.read() == FILLER * key.size
