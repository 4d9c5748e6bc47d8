"""The explorer on another compiler's code."""

import re

import pytest
from playwright.sync_api import expect

from tests.dagsim.render.browsing import EXAMPLES, column, marked
from tests.difftest.trace.planted import planted, squares
from tests.needs import needs


def line(page, title, text):
    return column(page, title).locator(".step", has_text=text)


@pytest.fixture
def loop(explore, tmp_path):
    return explore(*planted(tmp_path, "vpmulld", "vpmullw"), *squares(), status=1)


@needs("llvm-mc-22")
def test_it_opens_on_the_wrong_lane_and_a_loop_can_be_stepped_through(loop):
    suspect = column(loop, "Machine code").locator(".suspect")
    expect(suspect).to_contain_text("vpmullw")
    expect(suspect.locator(".lane.wrong").first).to_be_in_viewport()
    expect(loop.locator("#remarks")).to_contain_text("Look for the fault in vpmullw")
    loaded, ir_loaded = line(loop, "Machine code", "vmovdqu"), line(loop, "IR", "%v = load")
    expect(loaded.locator(".lane.fed")).to_have_text(["01070605"])
    expect(loaded.locator(".link")).to_have_text("%v")
    loop.keyboard.press(".")
    for each in (loaded, ir_loaded):
        expect(each.locator(".visits")).to_contain_text("2/5")
        expect(each.locator(".lane.fed")).to_have_text(["03020107"])
    ir_loaded.get_by_role("button", name="Next visit").click()
    expect(loaded.locator(".visits")).to_contain_text("3/5")


@needs("llvm-mc-22")
def test_another_lane_can_be_followed_and_the_address_keeps_it(loop):
    line(loop, "Machine code", "vmovdqu").locator(".lane").nth(2).click()
    loop.keyboard.press("Shift+ArrowRight")
    expect(loop).to_have_url(re.compile(r"marks=\d+\.3"))
    loop.reload()
    for title in ("IR", "Machine code"):
        expect(column(loop, title).locator(".lane.fed:visible")).to_have_text(["02010706"])
    loop.keyboard.press("Escape")
    expect(loop.locator(".marked")).to_have_count(0)
    loop.keyboard.press("b")
    expect(marked(loop, "Machine code").filter(has_text="vpextrd")).to_be_visible()


@needs("llc-22")
def test_a_counterexample_of_llc_is_found_and_only_what_fed_it_is_shown(explore):
    page = explore(EXAMPLES / "llc-22/bits-to-bytes.ll", "--mattr=avx2", "--llc=llc-22", status=1)
    expect(line(page, "Machine code", "vpshufb").locator(".lane.fed").first).to_be_in_viewport()
    expect(page.locator("#ending .lane.wrong").first).to_be_in_viewport()
    shown = column(page, "Machine code").locator(".step:visible")
    few = shown.count()
    page.keyboard.press("f")
    assert shown.count() > 4 * few
    expect(column(page, "Machine code").locator(".suspect.chosen")).to_be_in_viewport()
    expect(line(page, "Machine code", "vpshufb").first).to_have_class(re.compile("suspect"))


@needs("llc-22")
def test_a_crash_of_llc_is_shown(explore):
    page = explore(
        EXAMPLES / "llc-22/crash-one-wide-lane.ll", "--llc=llc-22", "--mattr=sse4.1", status=2
    )
    expect(page.locator("#banner")).to_contain_text("llc-22")


@needs("llvm-mc-22")
def test_names_stay_text_and_hidden_lines_are_counted(explore, tmp_path):
    name = '%"<b>a`b`c = d"'
    (ir := tmp_path / "f.ll").write_text(f"""define i32 @f(i32 %a, i32 %b) {{
      {name} = add i32 %a, %b
      %r = mul i32 {name}, %b
      ret i32 %r
    }}""")
    never = "".join(f"jo .L{n}\n.L{n}: ud2\n" for n in range(9))
    code = f".globl f\nf: leal (%rdi,%rsi), %eax\nsubl %esi, %eax\nret\n{never}"
    (asm := tmp_path / "f.s").write_text(code)
    page = explore(ir, f"--asm={asm}", status=1)
    expect(page.locator("#remarks")).to_contain_text(f"holds {name}")
    expect(column(page, "IR").locator(".line .name").get_by_text(name, exact=True)).to_be_visible()
    expect(page.locator("b")).to_have_count(0)
    ending = line(page, "Machine code", "at the end")
    expect(ending).to_have_attribute("data-skipped", "⋯ 19 lines")
    expect(column(page, "Machine code").locator(".label:visible")).to_have_text("f:")
