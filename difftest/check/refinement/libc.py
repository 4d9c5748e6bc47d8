"""The functions of the C library that passes fold, written in terms of those that are run."""

from __future__ import annotations

from functools import cache

from ir.parser import parse_module
from ir.values import Function

_DECLARATIONS = """
declare i64 @strlen(ptr)
declare ptr @memchr(ptr, i32, i64)
declare ptr @memcpy(ptr, ptr, i64)
declare ptr @memmove(ptr, ptr, i64)
declare ptr @memset(ptr, i32, i64)
declare i32 @memcmp(ptr, ptr, i64)
"""
_SIZE = "%n = call i64 @strlen(ptr %s) %size = add i64 %n, 1"
_COPY = f"{_SIZE} call ptr @memcpy(ptr %d, ptr %s, i64 %size)"
_SIGN = """%c = call i32 @memcmp(ptr %s, ptr %t, i64 %most)
    %less = icmp slt i32 %c, 0 %differs = icmp ne i32 %c, 0 %one = zext i1 %differs to i32
    %r = select i1 %less, i32 -1, i32 %one ret i32 %r"""
_BODIES = {
    **{
        f"{t} @{name}({t} %x)": f"%r = call {t} @llvm.abs({t} %x, i1 true) ret {t} %r"
        for name, t in (("abs", "i32"), ("labs", "i64"), ("llabs", "i64"))
    },
    "i32 @toascii(i32 %x)": "%r = and i32 %x, 127 ret i32 %r",
    "i32 @ffs(i32 %x)": """%n = call i32 @llvm.cttz(i32 %x, i1 false) %m = add i32 %n, 1
        %none = icmp eq i32 %x, 0 %r = select i1 %none, i32 0, i32 %m ret i32 %r""",
    "ptr @mempcpy(ptr %d, ptr %s, i64 %n)": """call ptr @memcpy(ptr %d, ptr %s, i64 %n)
        %r = getelementptr inbounds i8, ptr %d, i64 %n ret ptr %r""",
    "void @bcopy(ptr %s, ptr %d, i64 %n)": "call ptr @memmove(ptr %d, ptr %s, i64 %n) ret void",
    "void @bzero(ptr %d, i64 %n)": "call ptr @memset(ptr %d, i32 0, i64 %n) ret void",
    "ptr @strcpy(ptr %d, ptr %s)": f"{_COPY} ret ptr %d",
    "ptr @stpcpy(ptr %d, ptr %s)": f"{_COPY} %r = getelementptr i8, ptr %d, i64 %n ret ptr %r",
    "ptr @strcat(ptr %start, ptr %s)": f"""%used = call i64 @strlen(ptr %start)
        %d = getelementptr i8, ptr %start, i64 %used {_COPY} ret ptr %start""",
    "ptr @strchr(ptr %s, i32 %c)": f"""{_SIZE}
        %r = call ptr @memchr(ptr %s, i32 %c, i64 %size) ret ptr %r""",
    "i32 @strcmp(ptr %s, ptr %t)": f"""{_SIZE} %m = call i64 @strlen(ptr %t) %other = add i64 %m, 1
        %most = call i64 @llvm.umin(i64 %size, i64 %other) {_SIGN}""",
}


@cache
def definitions() -> dict[str, Function]:
    """`strcmp` is right only in the sign of its result."""
    text = "".join(f"define {head} {{\n{body}\n}}\n" for head, body in _BODIES.items())
    module = parse_module(_DECLARATIONS + text, "<libc>")
    return {name: each for name, each in module.functions.items() if each.is_definition}
