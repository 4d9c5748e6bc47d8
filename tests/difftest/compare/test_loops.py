"""The innermost loops of a listing, what they handle, and what they cost."""

import pytest

from difftest.compare.cycles import Model
from difftest.compare.listings import Listing
from difftest.compare.strides import element_bytes, elements_per_iteration
from ir.parser import parse_module
from tests.needs import needs


def listing(text, size=4):
    lines = (x if x.startswith(".") else f"\t{x}" for x in text.split("; "))
    return Listing.of("\n".join(lines), size)


@pytest.mark.parametrize(
    ("body", "elements"),
    [
        ("vpaddd (%rdi,%rax,4), %ymm0, %ymm0; addq $8, %rax", 8),
        ("vpaddd 32(%rdi), %ymm0, %ymm0; subq $-128, %rdi; decq %rsi", 32),
        ("leaq (%rdi, %rax, 4), %rcx; movl (%rcx), %edx; leal 2(%rax), %r8d; movl %r8d, %eax", 2),
        ("movq -8(%rbp), %rax; addl (%rdi,%rax,4), %edx; incq %rax; movq %rax, -8(%rbp)", 1),
        ("movups (%rsi,%rax,8), %xmm0; movq %xmm0, (%rdi,%rax,4); addq $-2, %rax", 2),
        ("paddd %xmm1, %xmm0; addl $4, %eax; cmpl $9, %eax", 4),
        ("movq (%rdi), %rdi; testq %rdi, %rdi", None),
        ("ld1 { v0.4s, v1.4s }, [x0], #32; subs x1, x1, #1", 8),
        ("ldp q0, q1, [x8, #-16]; add x8, x8, #0x40", 16),
        ("add x9, x0, x8, lsl #2; ldr q0, [x9]; add x8, x8, #4", 4),
        ("ldr w9, [x0, w8, sxtw #2]; add w8, w8, #3", 3),
        ("str q0, [x0, #-16]!", 4),
        ("ldr x0, [x0, #8]", None),
    ],
)
def test_elements_follow_the_addresses(body, elements):
    assert elements_per_iteration(body.split("; "), 4) == elements


def test_only_innermost_loops_count_and_a_backward_jump_is_not_always_one():
    text = (
        "jmp .LBB0_4; .LBB0_1:; retq; .LBB0_4:; xorl %eax, %eax; .LBB0_5:; incl %eax; jne .LBB0_5; "
        "decl %ecx; jne .LBB0_4; jmp .LBB0_1"
    )
    [loop] = listing(text).loops
    assert (loop.label, loop.instructions) == (".LBB0_5", ("incl %eax", "jne .LBB0_5"))


def test_a_table_is_not_what_a_loop_goes_through():
    text = """define void @f(ptr %p, ptr %table) {
    entry:
      br label %loop
    loop:
      %at = phi ptr [ %p, %entry ], [ %next, %loop ]
      %index = load i16, ptr %at
      %entry.at = getelementptr i8, ptr %table, i16 %index
      %more = load i1, ptr %entry.at
      %next = getelementptr i16, ptr %at, i64 1
      br i1 %more, label %loop, label %done
    done:
      ret void
    }"""
    assert element_bytes(parse_module(text).functions["f"]) == 2


@needs("llvm-mca-22")
def test_a_chain_of_sums_is_dearer_than_two_though_it_has_fewer_instructions():
    one = ".LBB0_1:; addps (%rdi), %xmm0; addq $16, %rdi; jne .LBB0_1; retq"
    two = one.replace("addq $16", "addps 16(%rdi), %xmm1; addq $32")
    model = Model("llvm-mca-22", "x86_64", "skylake")
    slow, fast = model.with_cycles([listing(one), listing(two)])
    assert (slow.loops[0].cycles, slow.cycles_per_element, fast.cycles_per_element) == (4, 1, 0.5)
    assert (slow.rank(fast), fast.rank(slow), slow.rank(slow)) == ("dearer", "cheaper", "equal")
    assert slow.rank(listing("retq")) == "unranked"
