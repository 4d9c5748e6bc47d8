"""Finding one's way about a function with many blocks, on a small screen."""

import re

import pytest
from playwright.sync_api import expect

from dagsim.cli import main
from isel.regalloc.moves import Mover
from tests.dagsim.render.browsing import EXAMPLES, column, marked
from tests.dagsim.render.test_dumps import FAULTS
from tests.difftest.blame.test_blame import target

MASKED_SUM = [EXAMPLES / "masked-sum.ll", "--mattr=avx2"]
STEPS_OUT_OF_SIGHT_OR_AT_ODDS = """() => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    const boxOf = (selector) => all(selector)[0]?.getBoundingClientRect();
    return all(".entry:not([hidden])").filter((entry) => {
        entry.click();
        const box = boxOf(".stepping .result") ?? boxOf(".stepping :is(.added, .item.removed)");
        const isSeen = [".stepping .body", "#middle"].map(boxOf).every((x) =>
            box.top >= x.top && box.bottom <= x.bottom
            && box.left >= x.left - 1 && box.left + 50 < x.right);
        const drawn = all(".stepping .box").map(({ title }) => title);
        const listed = all("#rewrite :is(.added, .removed) > .line").map((x) => x.textContent);
        return !isSeen || listed.some((text) => /^t\\d/.test(text) && !drawn.includes(text));
    }).map((entry) => entry.textContent);
}"""
IN_SIGHT = """(item) => {
    const [own, frame] = [item, item.closest(".body")].map((x) => x.getBoundingClientRect());
    return own.bottom > frame.top && own.top < frame.bottom;
}"""


@pytest.fixture(scope="module")
def brighten_file(tmp_path_factory):
    file = tmp_path_factory.mktemp("pages") / "brighten.html"
    words = [str(EXAMPLES / "brighten.ll"), "--mattr=avx2", "--inputs=64", "-o", str(file)]
    assert main(["explore", *words]) == 0
    return file


@pytest.fixture
def page(browse, brighten_file):
    return browse(brighten_file)


def click_ir(page, text):
    column(page, "IR").get_by_text(text).first.click()


def with_text(file, text):
    file.write_text(text)
    return file


def test_a_value_in_another_block_takes_the_place_of_a_rewrite(page):
    page.locator(".entry").nth(2).click()
    phase = page.locator(".column.stepping").get_attribute("data-title")
    click_ir(page, "%2 = add")
    expect(page.locator(".column.stepping")).to_have_count(0)
    for title in {phase, "Initial", "Selected"}:
        body = column(page, title).locator(".block", has_text="vector.body").first
        assert body.locator(".marked").first.evaluate(IN_SIGHT)


def test_a_long_shuffle_is_readable_and_scrolls(page):
    click_ir(page, "%broadcast.splat =")
    cells = page.locator("#inspector .shuffle .cell text")
    assert cells.count() >= 64 and cells.first.bounding_box()["height"] >= 11
    assert page.locator(".diagram").evaluate("(x) => x.scrollWidth > x.clientWidth")


def test_escape_clears_the_filter_and_no_match_says_so(page):
    every = page.locator(".entry:visible").count()
    page.keyboard.press("/")
    page.keyboard.type("shuffle")
    assert 0 < page.locator(".entry:visible").count() < every
    page.keyboard.type("z")
    expect(page.locator("#rewrite-list")).to_contain_text("No rule or block")
    page.keyboard.press("Escape")
    expect(page.locator("#filter")).to_have_value("")
    expect(page.locator(".entry:visible")).to_have_count(every)


def test_phis_copies_and_jumps_are_followed(page):
    for title in ("Before register allocation", "After register allocation"):
        page.locator("#tabs").get_by_text(title).click()
        dead = column(page, title).locator(".line:not(.item, .label)").all_inner_texts()
        assert [each for each in dead if not each.startswith("%const")] == []
    expect(column(page, "IR").locator(".line:not(.item)", has_text=" = phi")).to_have_count(0)
    click_ir(page, "%index = phi")
    before = marked(page, "Before register allocation")
    expect(before.filter(has_text="PHI")).to_have_count(1)
    expect(marked(page, "Initial").filter(has_text="CopyToReg")).to_have_count(2)
    expect(marked(page, "Assembly").filter(has_text=re.compile("xor|mov")).first).to_be_attached()
    page.keyboard.press("Escape")
    phi = column(page, "Before register allocation").locator(".block", has_text="vector.body:")
    phi.first.get_by_text("PHI").first.click()
    expect(marked(page, "IR")).to_contain_text("%index = phi")


def test_a_guilty_pass_shows_its_change_and_names_one_byte(explore, capsys):
    flags = [*MASKED_SUM, "--passes=instcombine", "--unsound=select-negative-zero-attribute"]
    page = explore(*flags, status=1)
    assert len({*re.findall(r"byte \d+", page.locator("body").inner_text())}) == 1
    expect(page.locator("#rewrite .removed", has_text="select")).to_be_in_viewport()
    expect(page.locator("#rewrite .added", has_text="zeroinitializer")).to_be_in_viewport()
    expect(column(page, "IR before passes").locator(".removed", has_text="select")).to_be_visible()
    for seed in (1, 2):
        assert main(["check", *map(str, flags), "--function=pad", f"--seed={seed}"]) == 1
        text = capsys.readouterr().out
        assert len({*re.findall(r"byte \d+", text)}) == 1 and "- %padded = select" in text


def test_only_true_immediates_are_shown(explore, tmp_path, capsys):
    text = """define <4 x i32> @f(<8 x i32> %a, <4 x i32> %b) {
      %high = shufflevector <8 x i32> %a, <8 x i32> poison, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
      %sum = add <4 x i32> %high, %b
      %r = shufflevector <4 x i32> %sum, <4 x i32> %b, <4 x i32> <i32 0, i32 4, i32 1, i32 5>
      ret <4 x i32> %r
    }"""
    file = with_text(tmp_path / "f.ll", text)
    page = explore(file, "--mattr=avx2")
    page.keyboard.press("g")
    assert main(["dump", str(file), "--mattr=avx2"]) == 0
    for shown in (capsys.readouterr().out, page.locator("#middle").inner_text()):
        assert "VEXTRACT128<1>" in shown and re.search(r"VEXTRACTI128 t\d+, \w+:i64<1>", shown)
        assert "PUNPCKLDQ t" in shown and "<0>" not in shown
    assert main(["dump", str(file), "--mattr=neon"]) == 0
    assert re.search(r"(?m)= ZIP1 t\d+, t\d+$", capsys.readouterr().out)


def test_a_masked_load_has_the_alignment_of_the_ir(explore):
    page = explore(*MASKED_SUM)
    load = column(page, "Initial").locator(".box", has_text="masked_load")
    expect(load).to_contain_text("<(load (s128), align 4)>")


def test_each_new_node_is_in_sight_with_the_operands_of_the_panel(page):
    page.locator("#filter").fill(" vector.body")
    assert page.locator(".entry:visible").count() > 10
    assert page.evaluate(STEPS_OUT_OF_SIGHT_OR_AT_ODDS) == []


def test_the_same_nodes_stay_in_sight_when_the_drawing_changes(page):
    click_ir(page, "%2 = add")
    page.locator("#tabs").get_by_text("Selected").click()
    for key in "+gvg-v":
        page.keyboard.press(key)
        expect(marked(page, "Selected").first).to_be_in_viewport()
        assert (
            column(page, "Selected").bounding_box()["x"]
            >= column(page, "IR").bounding_box()["width"]
        )


@pytest.mark.parametrize("body", ["", "{ ret <4 x i32> %x }"])
def test_the_result_of_a_call_has_lanes(explore, tmp_path, body):
    text = f"""{"define" if body else "declare"} <4 x i32> @g(<4 x i32> %x) {body}
    define <4 x i32> @f(<4 x i32> %a) {{
      %r = call <4 x i32> @g(<4 x i32> %a)
      %s = add <4 x i32> %r, %a
      ret <4 x i32> %s
    }}"""
    page = explore(with_text(tmp_path / "f.ll", text), "--function=f")
    click_ir(page, "%r = call")
    lanes = page.locator("#inspector td:nth-child(2)")
    expect(lanes).to_have_text([re.compile(r"^(0x)?[\da-f]{8}$")] * 4)


def test_blocks_can_be_found(page):
    names = page.locator("#blocks option").all_inner_texts()
    page.locator("#blocks").select_option(next(x for x in names if x.endswith(" for.body")))
    for title in ("IR", "Initial", "Assembly"):
        label = column(page, title).locator(".label", has_text=re.compile(r"for\.body($|[^.])"))
        expect(label).to_be_in_viewport()
    column(page, "IR").locator(".label", has_text=re.compile("^vector.body:")).click()
    body = column(page, "Initial").locator(".body")
    body.evaluate("(x) => x.scrollBy(100, 200)")
    expect(body.locator("h3 > span", has_text=" vector.body").first).to_be_in_viewport(ratio=0.9)
    page.locator("#filter").fill("vec.epilog.ph")
    expect(page.locator("#rewrite-list h4:visible").first).to_contain_text("vec.epilog.ph")


def test_the_assembly_can_be_widened(page):
    before, handle = column(page, "Assembly").bounding_box(), page.locator("#right-splitter")
    handle.hover()
    page.mouse.down()
    page.mouse.move(before["x"] - 200, 300)
    page.mouse.up()
    assert column(page, "Assembly").bounding_box()["width"] > before["width"] + 150


def test_the_keyboard_chooses_values_and_the_address_keeps_the_place(page):
    click_ir(page, "%1 = zext")
    page.locator("#inspector").evaluate("(x) => x.scrollBy(0, 300)")
    page.keyboard.press("ArrowDown")
    expect(column(page, "IR").locator(".chosen")).to_contain_text("%2 = add")
    assert page.locator("#inspector").evaluate("(x) => x.scrollTop") == 0
    page.keyboard.press("n")
    page.keyboard.press("g")
    position = page.locator("#position").inner_text()
    expect(page).to_have_url(re.compile("graph=false"))
    page.reload()
    expect(page.locator("#position")).to_have_text(position)
    expect(column(page, "IR").locator(".chosen")).to_contain_text("%2 = add")
    expect(page.locator("#as-text")).to_have_attribute("aria-pressed", "true")


def test_the_address_keeps_the_phase_that_was_scrolled_to(page):
    click_ir(page, "%2 = add")
    page.locator("#middle").evaluate("(x) => x.scrollBy(x.scrollWidth, 0)")
    expect(page).to_have_url(re.compile("seen=Selected"))
    page.reload()
    expect(marked(page, "Selected").first).to_be_in_viewport()


def test_a_bad_address_is_passed_over(browse, brighten_file):
    page = browse(brighten_file, "#function=0&rewrite=1e9&node=-1&row=x&column=99&block=77")
    expect(page.locator("#position")).to_contain_text("rewrites")


def test_a_removed_value_says_so(explore, tmp_path):
    text = """define i32 @f(i32 %a, i32 %b) {
      %unused = mul i32 %a, %a
      %product = mul i32 %a, %b
      %high = shl i32 %product, 8
      %low = and i32 %high, 255
      ret i32 %low
    }"""
    page = explore(with_text(tmp_path / "f.ll", text))
    for name in ("%unused =", "%product ="):
        click_ir(page, name)
        expect(page.locator("#inspector .fate")).to_contain_text("is removed")
    click_ir(page, "ret i32")
    expect(page.locator("#inspector .fate")).to_have_count(0)


def test_the_help_has_every_mark_and_one_rewrite_is_singular(explore, tmp_path):
    page = explore(with_text(tmp_path / "f.ll", "define void @f() {\n  ret void\n}"))
    expect(page.locator("#position")).to_have_text("1 rewrite")
    page.keyboard.press("?")
    expect(page.locator("#help .lane.poison")).to_have_text("P")
    expect(page.locator("#help .lane.undef")).to_have_text("U")
    expect(page.locator("#help .lane.wrong")).to_be_visible()


def test_a_page_that_blames_selection(explore, monkeypatch):
    for row in (row for row in target("sse2").rows() if row.asm.startswith("psubd")):
        assert row.op  # Its name is remembered, and must be the true one.
        monkeypatch.setattr(row, "asm", row.asm.replace("psubd", "psubw"))
    page = explore(FAULTS, "--function=difference", status=1)
    expect(page.locator("#banner")).to_contain_text("selection of psubd")
    expect(page.locator(".entry.current.guilty")).to_be_in_viewport()
    expect(page.locator("#rewrite .added .lane.wrong").first).to_be_in_viewport()
    expect(page.locator("#inspector tr.wrong").first).to_be_in_viewport()
    expect(marked(page, "Assembly").first).to_contain_text("psubw")


def test_a_page_that_blames_register_allocation(explore, monkeypatch):
    real = Mover.at_once

    def one_by_one(self, moves, busy):
        return [step for move in moves for step in real(self, [move], busy)]

    monkeypatch.setattr(Mover, "at_once", one_by_one)
    page = explore(FAULTS, "--function=rotating", status=1)
    expect(page.locator("#banner")).to_contain_text("register allocation")
    for title in ("Before register allocation", "After register allocation"):
        expect(column(page, title).locator(".line").first).to_be_in_viewport()
