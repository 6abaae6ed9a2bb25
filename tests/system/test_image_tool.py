"""`maia-vp image`, judged by OpenSSL and hashlib."""

import hashlib
import shutil

import pytest
from images import SMALL, flipped, openssl, slot_with, stock_image
from sdk import STOCK, build_firmware


def test_pack_gives_the_stock_image_with_its_counter(maia_vp, tmp_path):
    maia_vp("image", "pack", "--rollback-counter=7", "--output=my.img")
    assert (tmp_path / "my.img").read_bytes() == stock_image(7)


def test_an_image_on_standard_output_has_nothing_mixed_in(maia_vp):
    assert maia_vp("image", "pack", "--output=/dev/stdout").stdout_bytes == stock_image()


def test_sign_gives_what_openssl_does_and_names_the_key_to_fuse(maia_vp, key, tmp_path):
    run = maia_vp("image", "sign", STOCK / "maia.img", "--key=key.pem", "--output=my.img")
    assert (tmp_path / "my.img").read_bytes() == key.signed(stock_image())
    assert key.hash in run.stdout


def test_signing_again_in_place_replaces_the_signature(maia_vp, key, tmp_path):
    openssl("genpkey", "-algorithm", "ed25519", "-out", tmp_path / "other.pem")
    maia_vp("image", "pack", "--key=other.pem", "--output=my.img")
    maia_vp("image", "sign", "my.img", "--key=key.pem", "--output=my.img")
    assert (tmp_path / "my.img").read_bytes() == key.signed(stock_image())


def test_a_packed_program_of_ones_own_boots_on_a_fused_part(maia_vp, key, tmp_path):
    elf = build_firmware(tmp_path, "tcp", 'int main(void) { puts("mine"); maia_halt(); }')
    core = "xpu0.cluster0.tile0.tcp"
    run = maia_vp("image", "pack", f"--firmware={core}={elf}", "--key=key.pem", "--output=my.img")
    assert "tcp of xpu0.cluster0.tile0" in run.stdout
    fused = f"--set=fuses.key_hash={key.hash}"
    maia_vp("boot", *SMALL, fused, "--firmware=image=my.img", "--pass-on=mine")


def test_a_key_has_one_hash_however_it_is_saved(maia_vp, key, tmp_path):
    pem = key.path.read_bytes()
    public = openssl("pkey", "-in", key.path, "-pubout")
    with_text = openssl("pkey", "-in", key.path, "-text")
    for contents in (pem, public, with_text, b"\xef\xbb\xbf" + pem.replace(b"\n", b"\r\n")):
        (tmp_path / "saved").write_bytes(contents)
        assert maia_vp("image", "inspect", "saved").stdout == key.hash + "\n"


def test_inspect_shows_an_image(maia_vp, key, tmp_path):
    image = stock_image(3)
    (tmp_path / "my.img").write_bytes(key.signed(image))
    words = " ".join(maia_vp("image", "inspect", "my.img").stdout.split())
    assert f"sha256 {hashlib.sha256(image[48:]).hexdigest()} rollback counter 3" in words
    assert f"signature Ed25519, valid key hash {key.hash}" in words


@pytest.mark.parametrize(("offset", "verdict"), [(999, "does NOT match"), (-1, "NOT valid")])
def test_inspect_fails_on_a_damaged_image(maia_vp, key, tmp_path, offset, verdict):
    (tmp_path / "my.img").write_bytes(flipped(key.signed(stock_image()), offset))
    assert verdict in maia_vp("image", "inspect", "my.img", status=1).stdout


def test_inspect_shows_a_flash_and_fuses(maia_vp, board, key):
    board.fill(b"", slot_with(stock_image(), 4, confirmed=False))
    board.burn(key, 40)
    flash = maia_vp("image", "inspect", board.flash).stdout
    assert flash.startswith("Slot 0: blank\nSlot 1: sequence 4, on trial, started 0 of 3 times\n")
    fuses = maia_vp("image", "inspect", board.fuses).stdout
    assert fuses.split() == ["Fuses", "key", "hash", key.hash, "rollback", "counter", "40"]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("", "needs an action"),
        ("sing good.img", "did you mean 'sign'"),
        ("pack", "needs --output"),
        ("pack good.img --output=out", "unexpected argument"),
        ("pack --output=out --rollback-counter=257", "up to 256"),
        ("pack --output=out --firmware=rom=dcp.elf", "dcp, ccp and tcp programs alone"),
        ("pack --output=out --firmware=xpu1.dcp=dcp.elf", "xpu1.dcp"),
        ("pack --output=out --timeout=1ms", "does not apply"),
        ("pack --output=dcp.elf --firmware=dcp=dcp.elf", "another use"),
        ("pack --output=key.pem --key=key.pem", "another use"),
        ("pack --output=my.yaml --config=my.yaml", "another use"),
        ("pack --output=nowhere/out", "cannot write"),
        ("sign good.img --output=out", "needs --key"),
        ("sign good.img --output=out --key=key.pem --rollback-counter=1", "only to image pack"),
        ("sign good.img --output=out --key=missing.pem", "cannot read"),
        ("sign good.img --output=out --key=good.img", "not a key in PEM"),
        ("sign good.img --output=out --key=empty", "not a key in PEM"),
        ("sign good.img --output=out --key=public.pem", "needs the private one"),
        ("sign good.img --output=out --key=locked.pem", "encrypted"),
        ("sign good.img --output=out --key=p256.pem", "not Ed25519"),
        ("sign dcp.elf --output=out --key=key.pem", "not a firmware image"),
        ("sign corrupt.img --output=out --key=key.pem", "corrupt"),
        ("inspect short.img", "cut short"),
        ("inspect empty", "not a firmware image"),
        ("inspect good.img --set=xpus=1", "does not apply"),
    ],
)
def test_bad_input_is_refused_and_changes_no_file(maia_vp, key, tmp_path, command, cause):
    shutil.copy(STOCK / "dcp.elf", tmp_path)
    curve = ("-algorithm", "EC", "-pkeyopt", "ec_paramgen_curve:P-256")
    files = {
        "good.img": stock_image(),
        "corrupt.img": flipped(stock_image(), -1),
        "short.img": stock_image()[:30],
        "empty": b"",
        "my.yaml": b"xpus: 1\n",
        "out": b"precious",
        "public.pem": openssl("pkey", "-in", key.path, "-pubout"),
        "locked.pem": openssl("pkey", "-in", key.path, "-aes128", "-passout", "pass:secret"),
        "p256.pem": openssl("genpkey", *curve),
    }
    for name, contents in files.items():
        (tmp_path / name).write_bytes(contents)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert cause in maia_vp("image", *command.split(), status=2).stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
