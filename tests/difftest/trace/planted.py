"""The kernels, with a fault planted in their assembly."""

from pathlib import Path

IR = Path(__file__).with_name("kernels.ll")
WORDS = "01020304050607*12"


def planted(folder, right="", wrong=""):
    """The flags that name the code and its target."""
    text = IR.with_suffix(".s").read_text()
    assert not right or text.count(right) == 1
    (file := folder / "kernels.s").write_text(text.replace(right, wrong))
    return [str(IR), f"--asm={file}", "--mcpu=x86-64-v4"]


def squares(count=5, words=WORDS):
    return ["--function=squares", "--arg=ptr @p", f"--arg=i32 {count}", f"--buffer=p={words}"]
