"""Drives the explorer page in headless Chromium. No test may cause an error or a request."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.dagsim.render.browsing import column, marked
from tests.dagsim.render.test_dumps import FAULTS, MARKUP

KNOWN_ZERO = [str(Path(__file__).parents[3] / "examples/known-zero.ll"), "--mattr=avx"]
UNMARKED_REWRITES = """() => [...document.querySelectorAll(".entry")]
    .filter((entry) => !entry.textContent.includes("constant"))
    .filter((entry) => entry.click() ?? !document.querySelector(".stepping .item.removed"))
    .map((entry) => entry.textContent)"""


def test_a_click_marks_a_value_in_every_column(explore):
    page = explore(*KNOWN_ZERO)
    column(page, "IR").get_by_text("shufflevector").click()
    for folded in page.locator(".folded .head").element_handles():
        folded.click()
    for each in page.locator(".column").all():
        expect(each.locator(".marked").first).to_be_attached()
    expect(marked(page, "Initial")).to_contain_text("vector_shuffle")
    expect(marked(page, "Assembly")).to_contain_text("vpand")
    expect(page.locator("#inspector .shuffle .arrow")).to_have_count(8)
    expect(page.locator("#inspector tr").nth(2)).to_contain_text("0" * 16)
    column(page, "Assembly").get_by_text("vcvttps2dq").click()
    expect(marked(page, "IR")).to_contain_text("fptoui")
    page.keyboard.press("Escape")
    expect(page.locator(".marked")).to_have_count(0)


@pytest.mark.parametrize("view", ["Graph", "Text"])
def test_keys_step_through_the_rewrites(explore, view):
    page = explore(*KNOWN_ZERO)
    page.get_by_role("button", name=view, exact=True).click()
    rules = page.locator(".entry .rule").all_inner_texts()
    assert len(rules) > 5
    for number, rule in enumerate(rules, 1):
        page.keyboard.press("ArrowRight")
        expect(page.locator("#position")).to_have_text(f"{number} of {len(rules)}")
        expect(page.locator("#rewrite h2")).to_contain_text(rule)
        for change in (".removed", ".added"):
            expect(page.locator(f".column.stepping .item{change}").first).to_be_attached()
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#position")).to_have_text(f"{len(rules) - 1} of {len(rules)}")
    page.locator("#filter").fill("lower-shuffle")
    page.keyboard.press("Enter")
    page.keyboard.press("Home")
    expect(page.locator("#rewrite h2")).to_contain_text("lower-shuffle")


def test_functions_and_themes_can_be_switched(explore):
    page = explore(*KNOWN_ZERO)
    page.locator("#functions").select_option("@from_integers")
    expect(column(page, "Assembly")).to_contain_text("vpsrld")
    page.keyboard.press("[")
    expect(column(page, "Assembly")).to_contain_text("vcvttps2dq")
    paper = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(paper)
    page.keyboard.press("t")
    assert page.evaluate(paper) != light


def test_a_mismatch_opens_at_the_guilty_rewrite(explore):
    page = explore(*KNOWN_ZERO, "--unsound=blend-zero-known-bits", status=1)
    expect(page.locator("#banner")).to_contain_text("blend-zero-known-bits")
    expect(page.locator(".entry.current.guilty")).to_contain_text("blend-zero-known-bits")
    expect(page.locator("#rewrite .added .lane.poison.wrong").first).to_be_visible()
    expect(page.locator(".column.stepping .box.removed")).to_be_in_viewport()


def test_given_arguments_are_shown(explore):
    levels = "<4 x float> <float 1.0, float 255.0, float -7.0, float 3.5>"
    page = explore(*KNOWN_ZERO, "--function=from_floats", "--arg", levels)
    lanes = column(page, "Initial").locator(".box", has_text="fp_to_uint").locator(".lane")
    expect(lanes).to_have_text(["0001", "00ff", "poison", "0003"])


def test_every_rewrite_of_a_loop_can_be_shown(explore):
    page = explore(FAULTS, "--function=running_sum", "--function=long_sum", "--mattr=neon")
    for _ in range(2):
        assert page.evaluate(UNMARKED_REWRITES) == []
        page.keyboard.press("]")
    expect(column(page, "Initial").locator("h3")).to_have_count(3)


def test_a_name_stays_text(explore, tmp_path):
    (file := tmp_path / "<b>.ll").write_text(MARKUP)
    page = explore(str(file))
    for where in (page.locator("#functions"), column(page, "IR"), column(page, "Initial")):
        expect(where).to_contain_text("</script><b>")
    expect(page.locator("b, i, u")).to_have_count(0)
    assert "<b>.ll" in page.title()


def test_a_function_that_fails_is_shown_as_far_as_it_got(explore, tmp_path):
    (file := tmp_path / "f.ll").write_text(
        "define i32 @f(ptr %p) {\n  %v = load atomic i32, ptr %p acquire, align 4\n  ret i32 %v\n}"
    )
    expect(explore(str(file), status=2).locator("#banner")).to_contain_text("not supported")


def test_five_hundred_nodes(explore, tmp_path):
    opcodes = ("add", "xor", "sub")
    lines = (f"%v{n} = {opcodes[n % 3]} <4 x i32> %v{n - 1}, %v{n // 2}" for n in range(3, 503))
    (file := tmp_path / "f.ll").write_text(
        "define <4 x i32> @f(<4 x i32> %v1, <4 x i32> %v0) {\n%v2 = mul <4 x i32> %v1, %v0\n"
        + "\n".join(lines)
        + "\nret <4 x i32> %v502\n}"
    )
    page = explore(str(file), "--mattr=avx")
    column(page, "IR").get_by_text("%v400 =").click()
    for _ in range(2):
        expect(marked(page, "Initial").locator(".lane").first).to_be_in_viewport()
        expect(marked(page, "Assembly").first).to_be_in_viewport()
        page.keyboard.press("g")
