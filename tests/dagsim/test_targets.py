"""The target is what llc would make of the flags and the file, or the function is unsupported."""

import re
import subprocess

import pytest

from dagsim.targets import ALL_TARGETS
from tests.needs import needs

LLC = pytest.param(["--llc", "llc-22"], marks=needs("llc-22"))
BIG_ENDIAN = """target datalayout = "E-i64:64-n32:64"
define i16 @join(<2 x i8> %bytes) {
  %r = bitcast <2 x i8> %bytes to i16
  ret i16 %r
}"""


def difference(attributes="", triple=None):
    return f'target triple = "{triple}"\n' * bool(triple) + (
        f"define <16 x i16> @f(<16 x i16> %a, <16 x i16> %b) {attributes} {{\n"
        "  %r = sub <16 x i16> %a, %b\n  ret <16 x i16> %r\n}\n"
    )


def features(text):
    return f'"target-features"="{text}"'


@needs("llc-22")
@pytest.mark.parametrize(
    ("attributes", "flags", "label"),
    [
        (features("+avx2"), "-mattr=+popcnt", "avx2+popcnt"),
        (features("+avx2"), "-mattr=-avx2", "avx"),
        (features("-avx2"), "-mattr=avx2", "avx2"),
        (features("-avx"), "-mcpu=ivybridge", "sse4.2+popcnt"),
        (features("+sm3"), "-mattr=-popcnt", "avx"),
        ('"target-cpu"="core2"', "-mcpu=haswell", "ssse3"),
        ('"target-cpu"=""', "-mcpu=haswell", "sse2"),
        ('"target-cpu"="penryn"', "-mcpu=skylake_avx512", "sse4.1"),
        ('"target-cpu"="sandybridge"', "-mattr=avx2,-popcnt", "avx2"),
        (features("+avx2"), "-mtriple=i686-linux -march=x86-64", "avx2"),
    ],
)
def test_flags_and_attributes_merge_as_in_llc(cli, file, check, attributes, flags, label):
    path = file(difference(attributes))
    theirs = subprocess.check_output(["llc-22", path, "-o", "-", *flags.split()], text=True)
    ours = cli("compile", path, *flags.split())[1]
    subtractions = (set(re.findall(r"v?psubw\t%[xy]", text)) for text in (ours, theirs))
    assert next(subtractions) == next(subtractions) != set()
    for source in ([], ["--llc=llc-22"]):
        status, found = check(difference(attributes), *flags.split(), *source)
        assert (status, found["target"]) == (0, label)


@pytest.mark.parametrize("source", [[], LLC])
@pytest.mark.parametrize(
    ("text", "flags", "label"),
    [
        (difference(triple="i686-pc-linux-gnu"), "--mattr=avx", "i686-pc-linux-gnu"),
        (difference(), "--mtriple=x86_64-linux-gnux32", "x86_64-linux-gnux32"),
        (difference(), "--mtriple=aarch64_be", "aarch64_be"),
        (difference(triple="armv7-linux-gnueabihf"), "--mattr=neon", "armv7-linux-gnueabihf"),
        (difference(), "--march=x86", "x86-unknown-linux-gnu"),
        (difference(), "--mattr=soft-float", "sse2"),
        (difference(), "--mattr=-sse2", "x86-64"),
        (difference(), "--mcpu=prescott", "sse3"),
    ],
    ids=lambda value: value[-24:],
)
def test_what_cannot_be_honoured_comes_with_flags_that_work(check, text, flags, label, source):
    status, found = check(text, *flags.split(), *source)
    assert (status, found["verdict"], found["target"]) == (2, "unsupported", label)
    cure = re.search(r"(--\S+) would work", found["reason"])[1]
    assert check(text, *flags.split(), cure, *source)[0] == 0


@pytest.mark.parametrize("source", [[], LLC])
@pytest.mark.parametrize(
    ("attributes", "flags"),
    [
        ("", "--mattr=avx512bw"),
        ("", "--mcpu=x86-64-v4"),
        ('"target-cpu"="znver4"', ""),
        (features("+avx10.1"), "--mattr=bmi"),
    ],
)
def test_avx512_is_a_target_of_its_own(check, attributes, flags, source):
    status, found = check(difference(attributes), *flags.split(), *source)
    assert (status, found["verdict"], found["target"]) == (0, "pass", "avx512")


@pytest.mark.parametrize(("required", "register", "count"), [(256, "ymm", 2), (512, "zmm", 1)])
def test_a_function_that_keeps_to_256_bits_gets_no_zmm(cli, file, required, register, count):
    text = f"""define <16 x i32> @f(<16 x i32> %a) "min-legal-vector-width"="{required}" {{
      %r = mul <16 x i32> %a, %a
      ret <16 x i32> %r
    }}"""
    output = cli("compile", file(text), "--mcpu=skylake-avx512")[1]
    assert re.findall(r"vpmulld\t%(.mm)", output) == [register] * count


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        ('"target-cpu"="znver9"', "unknown processor 'znver9'; did you mean 'znver"),
        ('"tune-cpu"="haswel"', "did you mean 'haswell'"),
        (features("+avx22"), "did you mean 'avx2'"),
        (features("avx2"), "needs a sign"),
        ('"use-soft-float"="true"', "calling convention"),
        (features("+retpoline"), "not obeyed"),
    ],
)
def test_an_attribute_is_never_passed_over(check, attributes, cause):
    status, found = check(difference(attributes))
    assert (status, found["verdict"]) == (2, "unsupported") and cause in found["reason"]


@pytest.mark.parametrize(
    "triple", ["x86_64-apple-macosx14", "arm64-apple-ios", "x86_64-pc-windows-msvc"]
)
def test_another_system_is_read_as_linux_only_within_dagsim(cli, file, triple):
    path = file(difference(triple=triple))
    status, _, errors = cli("check", path, "--inputs=16")
    assert status == 0 and errors.count("warning") == 1
    status, output, errors = cli("compile", path)
    assert (status, output) == (2, "") and "--mtriple=" in errors and "warning" not in errors


@needs("llc-22")
@pytest.mark.parametrize("command", ["check", "compare", "run"])
def test_llc_is_not_given_linux_for_another_system(cli, file, command):
    status, _, errors = cli(command, file(difference(triple="x86_64-pc-win32")), "--llc=llc-22")
    assert status == 2 and "--mtriple=x86_64-unknown-linux-gnu would work" in errors


def test_opt_reads_the_target_as_the_others_do(cli, file):
    path = file(difference(triple="arm64-apple-ios"))
    assert "is treated as" in cli("opt", path, "--passes=loop-vectorize")[2]
    assert "unknown feature" in cli("opt", path, "--passes=dce", "--mattr=neom")[2]


def test_own_code_may_leave_sve_unused(cli, file):
    path = file(difference())
    assert cli("compile", path, "--mcpu=ampere1c") == cli("compile", path, "--mattr=neon")


@needs("llc-22")
def test_llc_gets_sve(check):
    text = """define <2 x i64> @f(<2 x i64> %a, <2 x i64> %b) "target-features"="+sve" {
      %r = mul <2 x i64> %a, %b
      ret <2 x i64> %r
    }"""
    status, found = check(text, "--mtriple=aarch64", "--llc=llc-22")
    assert status == 2 and "cannot run `ptrue" in found["reason"]


def test_attributes_for_another_architecture_stay_behind(check):
    text = difference('"target-cpu"="haswell" ' + features("+aes,+avx2"), "x86_64-pc-linux-gnu")
    assert [check(text, flag)[1]["target"] for flag in ("-mattr=neon", "-march=arm64")] == [
        "neon"
    ] * 2


def test_all_targets_means_each_whatever_the_function_has(check):
    status, *found = check(difference('"target-cpu"="znver4"'), "--all-targets")
    assert status == 0 and tuple(each["target"] for each in found) == ALL_TARGETS


@pytest.mark.parametrize("source", [[], LLC])
def test_a_call_between_conventions_is_no_mismatch(check, source):
    caller = """define <16 x i16> @g(<16 x i16> %a) {
      %r = call <16 x i16> @f(<16 x i16> %a, <16 x i16> splat (i16 3))
      ret <16 x i16> %r
    }"""
    _, callee, found = check(difference(features("+avx")) + caller, *source)
    assert callee["verdict"] == "pass" and "disagree on where" in found["reason"]


@pytest.mark.parametrize(
    "command", ["compile", "dump", "check", "cost", "run", "opt --passes=instcombine --verify"]
)
def test_the_files_layout_is_obeyed_or_refused(cli, file, command):
    status, _, errors = cli(*command.split(), file(BIG_ENDIAN))
    assert status == 2 and "big-endian" in errors


@needs("llc-16", "llc-22")
def test_llc_is_judged_by_its_own_layout(check):
    assert check(BIG_ENDIAN, "--llc=llc-22")[0] == 0
    text = """define ptr @second(ptr %pair) {
      %r = getelementptr { i32, i128 }, ptr %pair, i64 0, i32 1
      ret ptr %r
    }"""
    _, old, new = check(text, "--llc=llc-16", "--llc=llc-22")
    assert "at byte 8, not 16" in old["reason"] and new["verdict"] == "pass"


@pytest.mark.parametrize(
    ("flag", "status"),
    [
        ("-code-model=large", 2),
        ("-code-model small", 0),
        ("-frame-pointer all", 2),
        ("-float-abi=soft", 2),
        ("-fp-contract=off", 2),
        ("-fp-contract=fast", 0),
        ("-relocation-model pic", 0),
        ("-filetype=obj", 2),
        ("-O0 -global-isel -global-isel-abort 2", 0),
    ],
)
def test_a_flag_of_llc_is_accepted_only_if_it_changes_nothing(cli, file, flag, status):
    assert cli("compile", *flag.split(), file(difference()))[0] == status
