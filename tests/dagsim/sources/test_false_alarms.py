"""Right code from llc and opt that a hunt once took for wrong."""

from tests.needs import needs


@needs("llc-22")
def test_a_bit_field_with_an_immediate_control(cli, file):
    text = """define i64 @f(i64 %a) {
      %b = lshr i64 %a, 20
      %c = and i64 %b, 1048575
      ret i64 %c
    }"""
    flags = [file(text), "--llc=llc-22", "--mattr=tbm"]
    assert "bextr" in cli("compare", *flags)[1]
    assert cli("check", *flags, "--no-prove", "--inputs=64")[0] == 0
