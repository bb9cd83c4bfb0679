"""The rule alone. Names are answered from a table, and nothing is connected to."""

import pytest

from harness.errors import PatchmillError
from harness.git.permission import Permission

NAMES = {
    "public.test": ["140.82.112.3", "2606:50c0::1"],
    "inner.test": ["10.1.2.3"],
    "mixed.test": ["140.82.112.3", "192.168.0.1"],
}


def check(address, allowed=""):
    return Permission.parse(allowed).check(address, lambda host: NAMES.get(host, []))


def refusal(address, allowed=""):
    with pytest.raises(PatchmillError) as raised:
        check(address, allowed)
    return str(raised.value)


def test_a_public_host_is_allowed_and_git_is_held_to_its_numbers():
    pinned = ("-c", "http.curloptResolve=public.test:443:140.82.112.3,[2606:50c0::1]")
    assert check("https://me:p%40ss@Public.test/a/b.git") == pinned
    assert check("git@public.test:a/b.git") == check("ssh://git@public.test:2222/a/b") == ()
    assert check("https://140.82.112.3/a") == ()


@pytest.mark.parametrize(
    "host",
    [
        *("localhost", "a.localhost", "inner.test", "mixed.test", "unknown.test"),
        *("127.0.0.1", "127.1", "2130706433", "0x7f.1", "0177.0.0.1", "0.0.0.0"),
        *("10.0.0.1", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "224.0.0.1"),
        *("[::1]", "[::]", "[fe80::1]", "[fd00::1]", "[fec0::1]", "[::ffff:10.0.0.1]", "[::10.0.0.1]"),
        *("[64:ff9b::a00:1]", "[2002:a00:1::]", "[:::]"),
    ],
)
def test_an_internal_address_is_refused_however_it_is_spelt(host):
    for address in (f"https://{host}/a", f"https://public.test@{host}:8443/a", f"ssh://git@{host}/a"):
        assert "an internal address or was not found" in refusal(address)


@pytest.mark.parametrize(
    "address",
    [
        *("http://public.test/a", "git://public.test/a", "ftp://public.test/a", "file:///srv/a", "ext::program"),
        *("git@inner.test:a", "inner.test:a", "~/a", "../a", "--option"),
        *("https://inner.test\\@public.test/a", "https://inner.test#@public.test/a", "https://%31.test/a"),
        *("ssh://inner.test%2F@public.test/a", "git@public.test:a@[inner.test]", "https://ｌocalhost/a"),
    ],
)
def test_other_transports_and_doubtful_spellings_are_refused(address):
    assert refusal(address).startswith("This server")


def test_an_admin_allows_hosts_networks_and_transports_each_by_itself():
    assert check("https://inner.test/a", "Inner.test") == ()
    assert check("https://inner.test/a", "10.1.0.0/16")[1].endswith(":443:10.1.2.3")
    assert check("git://10.1.2.3/a", " git:// , 10.1.2.3 ") == ()
    assert "internal" in refusal("https://10.2.0.1/a", "10.1.0.0/16")
    assert "internal" in refusal("http://inner.test/a", "http://")
    assert "over http://" in refusal("http://inner.test/a", "inner.test")
    assert "has the entry '*'" in refusal("https://public.test/a", "*")


def test_only_what_is_inside_an_allowed_folder_is_told_apart(tmp_path):
    allowed, other = tmp_path / "git", tmp_path / "git-private"
    allowed.mkdir()
    other.mkdir()
    (allowed / "link").symlink_to(other)
    (other / "link").symlink_to(allowed)
    assert check(f"{allowed}/a", str(allowed)) == ()
    outside = (other, other / "link", tmp_path / "absent", allowed / "link", allowed / "../git-private")
    assert len({refusal(str(path), str(allowed)) for path in outside}) == 1
