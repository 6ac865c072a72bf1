from pathlib import Path

from kugiri.util import hashing


def test_kernels_and_python_use_the_same_multiplier():
    declarations = (Path(__file__).parents[2] / "src/kugiri/util/hashing.pxd").read_text("utf-8")
    assert f'"0x{hashing.HASH_MULTIPLIER:X}ULL"' in declarations


def test_hash_string_is_crc32():
    assert hashing.hash_string("123456789") == 0xCBF43926
