"""Batches, memory, control flow and the ways in which an input can end, on both architectures."""

from pathlib import Path

import numpy as np
import pytest

from difftest.emulator import (
    BUFFERS,
    GLOBALS,
    PAGE,
    Batch,
    EmulatorError,
    Fault,
    Image,
    Machine,
    ModelMachine,
    Region,
    Status,
    UnsupportedInstruction,
    assemble,
)
from difftest.emulator.probes import Probes
from tests.difftest.emulator.values import as_bytes

BUFFER = BUFFERS.start + PAGE
EXTERNALS = {"counter": GLOBALS.start, "panic": GLOBALS.start + 8 * PAGE}


class Caller:
    """Calls whichever of two texts is for its architecture, with one integer argument."""

    def __init__(self, architecture, engine):
        self.architecture, self.engine = architecture, engine
        self.argument, self.result = self.pick(("rdi", "rax"), ("x0", "x0"))

    def pick(self, x86, aarch64):
        return x86 if self.architecture == "x86-64" else aarch64

    def __call__(self, x86, aarch64, arguments, **options):
        text = "f:\n" + self.pick(x86, aarch64).replace(";", "\n")
        self.image = assemble(self.architecture, text, EXTERNALS)
        batch = Batch(len(arguments), {self.argument: as_bytes(arguments)}, **options)
        outcome = self.engine(self.image).call("f", batch, [self.result])
        return outcome, outcome.registers[self.result].view(np.uint64)[:, 0].tolist()


@pytest.fixture(params=[Machine, ModelMachine], ids=["unicorn", "model"])
def engine(request):
    return request.param


@pytest.fixture(params=["x86-64", "aarch64"])
def call(request, engine):
    return Caller(request.param, engine)


@pytest.mark.parametrize("count", [1, 16, 20_000])
def test_each_input_gets_its_own_result(call, count):
    outcome, results = call("lea rax, [rdi + 1]; ret", "add x0, x0, #1; ret", range(count))
    assert results == list(range(1, count + 1))
    assert not outcome.status.any()


def test_an_empty_batch(engine):
    outcome = engine(assemble("x86-64", "f: ret")).call("f", Batch(0), ["xmm0"])
    assert outcome.registers["xmm0"].shape == (0, 16)


@pytest.mark.parametrize(
    ("architecture", "names"),
    [
        ("x86-64", ["rax", "rcx", "rbx", "r11", "xmm3", "ymm15"]),
        ("aarch64", ["v0", "v9", "v31", "x0", "x8", "x15", "x16", "x17", "x19"]),
    ],
)
def test_registers_come_back_with_garbage_above_short_values(engine, architecture, names):
    given = {name: np.full((3, 4), n, np.uint8) for n, name in enumerate(names)}
    outcome = engine(assemble(architecture, "f: ret")).call("f", Batch(3, given), names)
    assert not outcome.status.any()
    for name, values in outcome.registers.items():
        assert (values[:, :4] == given[name]).all()
        assert values[:, 4:].any()


def test_garbage_depends_on_the_seed_alone(call):
    # Each reads a register, a vector and deep stack that it never set, and then overwrites them.
    texts = (
        "sub rsp, 5000; movq rax, xmm5; add rax, r10; adc rax, [rsp]; mov [rsp], rdi;"
        "mov r10, rdi; movq xmm5, rdi; add rsp, 5000; ret",
        "sub sp, sp, #4096; fmov x1, d5; add x1, x1, x10; ldr x2, [sp]; str x0, [sp];"
        "mov x10, x0; fmov d5, x0; adc x0, x1, x2; add sp, sp, #4096; ret",
    )
    _, together = call(*texts, range(100), seed=1)
    _, (alone,) = call(*texts, [99], seed=1)
    _, (other,) = call(*texts, [99], seed=2)
    assert set(together) == {alone} != {other}


def test_stack_arguments(call):
    stack = as_bytes([[1, 2], [3, 4]])
    outcome, results = call(
        "mov rax, [rsp + 16]; mov [rsp + 8], rdi; ret",
        "str x0, [sp]; ldr x0, [sp, #8]; ret",
        [0, 0],
        stack=stack,
    )
    assert results == [2, 4]
    assert not outcome.status.any()


@pytest.mark.parametrize("size", [1, 7, 31, 200, PAGE + 9])
def test_regions_are_restored_and_read_back(call, size):
    data = np.random.default_rng(size).integers(0, 256, (40, size), np.uint8)
    outcome, _ = call(
        "not byte ptr [rdi]; ret",
        "ldrb w1, [x0]; mvn w1, w1; strb w1, [x0]; ret",
        [BUFFER + size - 1] * 40,
        regions=[Region(BUFFER, data)],
    )
    data[:, -1] ^= 255
    assert (outcome.memory[0] == data).all()


def test_a_global_is_reached_by_name(call):
    outcome, _ = call(
        "add [rip + counter], rdi; ret",
        "ldr x1, at; ldr x2, [x1]; add x2, x2, x0; str x2, [x1]; ret; at: .quad counter",
        [1, 2, 3],
        regions=[Region(GLOBALS.start, as_bytes([10]))],
    )
    assert outcome.memory[0].view(np.uint64)[:, 0].tolist() == [11, 12, 13]


LOAD = ("mov rax, [rdi]; ret", "ldr x0, [x0]; ret")
STORE = ("mov [rdi], rdi; ret", "str x0, [x0]; ret")


def test_a_fault_ends_one_input(call):
    last = BUFFER + PAGE - 8
    pointers = [last, last + 1, last, BUFFER - 3, 2**64 - 16, last]
    outcome, results = call(*LOAD, pointers, regions=[Region(last, as_bytes(range(6)))])
    assert outcome.status.tolist() == [0, 1, 0, 1, 1, 0]
    assert [results[row] for row in (0, 2, 5)] == [0, 2, 5]
    addresses = {1: BUFFER + PAGE, 3: BUFFER - 3, 4: 2**64 - 16}
    assert outcome.faults == {row: Fault("read", at) for row, at in addresses.items()}


def test_read_only_memory(call):
    regions = [Region(BUFFER, as_bytes([5, 6]), writable=False)]
    assert call(*LOAD, [BUFFER] * 2, regions=regions)[1] == [5, 6]
    outcome, _ = call(*STORE, [BUFFER, call.image.address], regions=regions)
    assert outcome.faults == {0: Fault("write", BUFFER), 1: Fault("write", call.image.address)}


def test_a_write_beside_a_region_is_a_fault(call):
    pointers = [BUFFER] * 100
    pointers[50] += 64
    outcome, _ = call(*STORE, pointers, regions=[Region(BUFFER, as_bytes([0]))])
    assert outcome.faults == {50: Fault("write", BUFFER + 64)}


def test_a_write_to_the_callers_frame_is_a_fault(call):
    outcome, _ = call("mov [rsp + 8], rdi; ret", "str x0, [sp]; ret", [0])
    assert outcome.faults[0].cause == "write"


def test_the_step_limit(call):
    outcome, _ = call(
        "sub rdi, 1; jae f; ret", "subs x0, x0, #1; b.hs f; ret", [10, 11, 2**60, 0], step_limit=10
    )
    assert outcome.status.tolist() == [0, Status.TIMEOUT, Status.TIMEOUT, 0]


def test_a_batch_may_stop_at_its_first_timeout(call):
    counts = [*range(40), *[2**60] * 400]
    texts = "sub rdi, 1; jae f; ret", "subs x0, x0, #1; b.hs f; ret"
    outcome, _ = call(*texts, counts, step_limit=2000, stops_at_timeout=True)
    assert outcome.status.tolist() == [0] * 40 + [Status.TIMEOUT] * 400


PREFIX_SUMS = (
    f"mov rsi, {BUFFER}; xor eax, eax; again: add eax, [rsi]; mov [rsi], eax; add rsi, 4;"
    "dec rdi; jne again; ret",
    "mov x1, x0; mov w0, #0; ldr x2, at; again: ldr w3, [x2]; add w0, w0, w3; str w0, [x2], #4;"
    f"subs x1, x1, #1; b.ne again; ret; at: .quad {BUFFER}",
)


def test_inputs_leave_a_loop_at_their_own_times(call):
    """The last three run long after the others: to the end, beyond the region, and off its page."""
    counts = [*range(1, 60), 2000, 2001, 3000]
    data = np.random.default_rng(0).integers(1, 1000, (len(counts), 2000), np.uint32)
    outcome, results = call(*PREFIX_SUMS, counts, regions=[Region(BUFFER, data.view(np.uint8))])
    assert outcome.faults == {60: Fault("write", BUFFER + 8000), 61: Fault("read", BUFFER + 8192)}
    for row, count in enumerate(counts[:60]):
        data[row, :count] = data[row, :count].cumsum()
        assert results[row] == data[row, count - 1]
    assert (outcome.memory[0].view(np.uint32) == data)[:60].all()


def test_an_access_may_cross_from_one_region_to_the_next(call):
    regions = [Region(BUFFER - 8, as_bytes([1 << 56])), Region(BUFFER, as_bytes([2]), False)]
    assert call(*LOAD, [BUFFER - 1, BUFFER], regions=regions)[1] == [0x201, 2]
    assert call(*STORE, [BUFFER - 1], regions=regions)[0].faults == {0: Fault("write", BUFFER)}


def test_many_inputs_with_a_large_frame(call):
    outcome, results = call(
        "sub rsp, 0x40000; mov [rsp], rdi; mov rax, [rsp]; add rsp, 0x40000; ret",
        "sub sp, sp, #0x40000; str x0, [sp]; ldr x0, [sp]; add sp, sp, #0x40000; ret",
        range(300),
    )
    assert results == list(range(300)) and not outcome.status.any()


def test_use_of_stack_below_the_red_zone(call):
    outcome, _ = call(
        "mov rax, rsp; sub rax, rdi; mov [rax - 128], rdi; ret",
        "mov x1, sp; sub x1, x1, x0; ldr x0, [x1]; ret",
        [0, 8],
    )
    assert {row: fault.cause for row, fault in outcome.faults.items()} == {1: "stack"}


def test_the_trace_has_the_branches_taken_and_what_was_compared(call):
    outcome, _ = call(
        "mov ecx, edi; cmp edi, 5; jb low; call leaf; low: mov ah, 9; cmp ah, cl; ret; leaf: ret",
        "mov x2, x30; cmp w0, #5; b.lo low; bl leaf; low: mov w1, #9; cmp w1, w0; ret x2;leaf: ret",
        [4, 5, 9],
    )
    probes = Probes(call.image)
    marks, operands = probes.read(outcome.trace)
    assert operands.tolist() == [[[n, 5], [9, n]] for n in (4, 5, 9)]
    assert marks[:, probes.equalities].tolist() == [[0, 0], [1, 0], [0, 1]]
    reached = [[row[own].any() for _, own in probes.blocks] for row in marks]
    assert reached == [[1, 0, 1, 0], [1, 1, 1, 1], [1, 1, 1, 1]]


def test_an_endless_indirect_jump_times_out(call):
    outcome, _ = call("lea rax, [rip + f]; jmp rax", "adr x30, f; ret", [0], step_limit=10)
    assert outcome.status.tolist() == [Status.TIMEOUT]


def test_branches_keep_flags_and_registers(call):
    _, results = call(
        "mov ecx, 7; mov eax, 100; lea rdx, [rip + last]; cmp rdi, 1; jmp on; back: jmp rdx;"
        "on: jmp back; last: adc rax, rcx; ret",
        "mov x17, #107; adr x16, last; mov x1, #0; cmp x1, x0; b on; back: br x16;"
        "on: b back; last: adr x1, last; sub x0, x16, x1; adc x0, x0, x17; ret",
        [0, 5],
    )
    assert results == [108, 107]


def test_recursion(call):
    outcome, results = call(
        "mov rax, rdi; test rdi, rdi; je done; push rdi; dec rdi; call f; pop rdi; add rax, rdi;"
        "done: ret",
        "cbz x0, done; stp x0, x30, [sp, #-16]!; sub x0, x0, #1; bl f; ldp x1, x30, [sp], #16;"
        "add x0, x0, x1; done: ret",
        [3, 2**40, 100],
    )
    assert results[::2] == [6, 5050]
    assert [fault.cause for fault in outcome.faults.values()] == ["write"]


def test_a_jump_table(call):
    cases = "one: mov {0}, 11; ret; two: mov {0}, 22; ret; .p2align 3; table: .quad two, one, table"
    outcome, results = call(
        "lea rax, [rip + table]; jmp qword ptr [rax + rdi*8];" + cases.format("rax"),
        "adr x1, table; ldr x1, [x1, x0, lsl #3]; br x1;" + cases.format("x0"),
        [0, 1, 2],
    )
    assert results[:2] == [22, 11]
    assert outcome.faults == {2: Fault("fetch", call.image.symbols["table"])}


def test_leaving_the_code(call):
    outcome, _ = call(
        "cmp edi, 1; jb stop; je end; call panic; stop: ud2; end: nop",
        "cbz x0, stop; tbnz x0, #0, end; bl panic; stop: brk #1; end: nop",
        [0, 1, 2],
    )
    assert outcome.faults == {
        0: Fault("trap", call.image.symbols["stop"]),
        1: Fault("fetch", call.image.address + len(call.image.code)),
        2: Fault("fetch", EXTERNALS["panic"]),
    }


@pytest.mark.parametrize(
    ("x86", "aarch64", "names"),
    [
        ("xor r12, rdi", "eor x29, x29, x0", ("r12", "x29")),
        ("xor rbx, rdi", "fmov d0, x0; eor v8.16b, v8.16b, v0.16b", ("rbx", "v8")),
        ("xor bl, dil", "fmov s0, w0; eor v15.8b, v15.8b, v0.8b", ("rbx", "v15")),
        ("pop rax; sub rsp, rdi; push rax", "sub sp, sp, x0", ("rsp", "sp")),
    ],
)
def test_clobbers(call, x86, aarch64, names):
    outcome, _ = call(f"{x86}; ret", f"{aarch64}; mov v9.d[1], x0; ret", [0, 16, 0])
    assert outcome.status.tolist() == [0, Status.CLOBBER, 0]
    assert outcome.clobbered == {1: call.pick(*names)}


def test_misalignment(call):
    outcome, _ = call(
        "paddd xmm0, [rsp + rdi - 24]; ret",
        "sub sp, sp, x0; ldr x1, [sp]; add sp, sp, x0; ret",
        [16, 8],
    )
    assert outcome.status.tolist() == [0, Status.FAULT]
    assert (outcome.faults[1].cause, outcome.faults[1].address % 16) == ("alignment", 8)


def test_every_division_error_is_one(engine):
    call = Caller("x86-64", engine)
    outcome, results = call("mov eax, 6; cqo; at: idiv rdi; ret", "", [0, 0, 0, 0, 2])
    assert outcome.faults == dict.fromkeys(range(4), Fault("divide", call.image.symbols["at"]))
    assert results[4] == 3


@pytest.mark.parametrize(
    ("load", "result", "size"),
    [("ldr q0", "v0", 16), ("ldr d0", "v0", 8), ("ldr s0", "v0", 4), ("ldrsw x0", "x0", 4)],
)
def test_literal_loads(engine, load, result, size):
    image = assemble("aarch64", f"f: {load}, c\nret\nc: .long 1, 2, 3, 4")
    (got,) = engine(image).call("f", Batch(1), [result]).registers[result]
    assert got.tobytes() == image.data[:size].ljust(len(got), b"\0")


def test_results_on_the_x87_stack(engine):
    image = assemble("x86-64", "f: fld1\nfld dword ptr [rip + c]\nret\nc: .long 0x40200000")
    registers = engine(image).call("f", Batch(20), ["st0", "st1"]).registers
    assert [set(values.view(np.float64).flat) for values in registers.values()] == [{2.5}, {1.0}]


def test_the_red_zone_survives_translated_instructions(engine):
    stores = "".join(f"mov [rsp - {8 * n}], rdi;" for n in range(1, 17))
    sums = "".join(f"add rax, [rsp - {8 * n}];" for n in range(1, 17))
    busy = "vpermd ymm0, ymm1, ymm2; vfmadd213pd ymm0, ymm1, ymm2; bzhi eax, ecx, edx;"
    assert Caller("x86-64", engine)(f"{stores} {busy} xor eax, eax; {sums} ret", "", [3])[1] == [48]


def test_new_code_replaces_old_without_leaking(call):
    statistics = Path("/proc/self/statm")
    if not statistics.exists():
        pytest.skip("this system does not report resident memory")

    def pages_after(functions):
        for n in range(functions):
            assert call(f"mov eax, {n}; ret", f"mov x0, #{n}; ret", [0])[1] == [n]
        return int(statistics.read_text().split()[1])

    warm = pages_after(20)
    assert pages_after(300) - warm < 1000


@pytest.mark.parametrize(
    ("architecture", "text"),
    [
        ("x86-64", "pcmpestri xmm0, xmm1, 0"),
        ("x86-64", "vpcmpistrm xmm0, xmm1, 0"),
        ("x86-64", "rcpps xmm0, xmm1"),
        ("x86-64", "vrsqrtss xmm0, xmm1, xmm2"),
        ("x86-64", "ldmxcsr dword ptr [rax]"),
        ("x86-64", "paddd mm0, mm1"),
        ("x86-64", "mov rax, qword ptr fs:[rax]"),
        ("x86-64", "syscall"),
        ("x86-64", "fld xword ptr [rax]"),
        ("aarch64", "svc #0"),
        ("aarch64", "msr fpcr, x0"),
    ],
)
def test_refusals_name_the_instruction(engine, architecture, text):
    with pytest.raises(UnsupportedInstruction) as error:
        engine(assemble(architecture, text))
    assert error.value.instruction == text


def test_unicorn_refuses_avx512_under_an_avx_mnemonic():
    with pytest.raises(UnsupportedInstruction, match="vpaddd"):
        Machine(Image("x86-64", bytes.fromhex("62f17508fec2")))


ROW = np.zeros((1, 16), np.uint8)


@pytest.mark.parametrize(
    ("batch", "message"),
    [
        (Batch(1, {"rip": ROW}), "not a register"),
        (Batch(1, {"rax": ROW}), "cannot hold"),
        (Batch(3, {"xmm0": np.zeros((2, 16), np.uint8)}), "3 rows"),
        (Batch(1, regions=[Region(PAGE, ROW)]), "outside"),
        (Batch(1, regions=[Region(BUFFER, ROW), Region(BUFFER + 8, ROW)]), "overlap"),
        (Batch(1, regions=[Region(BUFFER, ROW), Region(BUFFER + 16, ROW, False)]), "shares a page"),
    ],
)
def test_bad_batches(engine, batch, message):
    with pytest.raises(ValueError, match=message):
        engine(assemble("x86-64", "f: ret")).call("f", batch)


def test_an_unknown_entry(engine):
    with pytest.raises(EmulatorError, match="`g`"):
        engine(assemble("x86-64", "f: ret")).call("g", Batch(1))


def test_registers_agree_whether_or_not_they_are_kept_in_spare_ones():
    """More are used than can be promoted, and ymm1 is also read in parts."""
    sums = "".join(f"vpaddd ymm{n + 1}, ymm{n}, ymm0\n" for n in range(15))
    machine = Machine(
        assemble("x86-64", f"f:\n{sums}vpextrd eax, xmm1, 3\nvmovaps xmm2, xmm2\nret")
    )
    assert 8 < len(machine.translation.homes) < 16
    lanes = np.arange(24, dtype=np.uint32).reshape(3, 8)
    names = [f"ymm{n}" for n in range(16)]
    found = machine.call("f", Batch(3, {"ymm0": lanes.view(np.uint8)}), [*names, "rax"]).registers
    for n, name in enumerate(names):
        kept = np.arange(8) < (4 if n == 2 else 8)
        assert (found[name].view(np.uint32) == lanes * (n + 1) * kept).all()
    assert (found["rax"].view(np.uint64)[:, 0] == 2 * lanes[:, 3]).all()
