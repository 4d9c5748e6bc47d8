"""Runs single instructions on Bochs, whose Tiger Lake has AVX-512. There is no operating system."""

import struct
import subprocess

import numpy as np

from difftest.elf.reader import read_object
from difftest.emulator import PAGE, Outcome, Status, assemble
from difftest.emulator.layout import IMAGE
from difftest.emulator.registers import MASKS
from difftest.emulator.x86.wide_moves import wide_move

END, BYTES = 0x0100_2000, 256
"""The memory that is compared ends here, at an unmapped page."""
GENERAL = "rax rcx rdx rbx rbp rsi rdi r8 r9 r10 r12".split()
_TABLES, _STUBS, _RECORDS = IMAGE.start + 8 * PAGE, 0x0120_0000, 0x0130_0000
_READ, _CYLINDER = 256 * 512, 16 * 63 * 512
"""The stubs and records come from a disk, as Bochs loads only a small file into memory rightly."""
_RECORD = np.dtype(
    [
        ("entry", "u8"),
        ("status", "u8"),
        *((name, "u1", 8) for name in (*GENERAL, *MASKS)),
        ("vectors", "u1", (4, 64)),
        ("memory", "u1", BYTES),
    ]
)
_AT = {name: offset for name, (_, offset) in _RECORD.fields.items()}
INVALID = 9
"""The status of an input on which Bochs finds no such instruction."""

_BOOT = f"""
    .code16
    start: cli; xor %ax, %ax; mov %ax, %ds; mov $2, %al; out %al, $0x92
    mov $0x40620, %eax; mov %eax, %cr4; mov ${_TABLES}, %eax; mov %eax, %cr3
    mov $0xc0000080, %ecx; rdmsr; or $0x100, %eax; wrmsr
    lgdtl 0x7c00 + segments - start; mov $0x80000023, %eax; mov %eax, %cr0
    ljmpl $8, ${IMAGE.start}
    segments: .short 15; .long 0x7c00 + segments - start; .short 0; .quad 0x00209a0000000000
    .org 510; .short 0xaa55
"""
_SETTINGS = f"""
    cpu: model=tigerlake, reset_on_triple_fault=0
    megs: 128
    display_library: term
    floppya: 1_44=boot, status=inserted
    boot: floppy
    optramimage1: file=program, address={IMAGE.start:#x}
    ata0-master: type=disk, path=disk, mode=flat
    magic_break: enabled=1
    speaker: enabled=0
    sound: driver=dummy
    log: log
    panic: action=fatal
    error: action=ignore
"""


def _driver(end):
    memory, copy = f"[r11 + {_AT['memory']}]", f"mov ecx, {BYTES // 8}; rep movsq"
    text = f"""
        lidt [rip + interrupts]; xor ecx, ecx; xor edx, edx; mov eax, 0xe7; xsetbv
        mov edi, {_STUBS}; xor ebx, ebx
        read: mov edx, 0x1f2; xor eax, eax; out dx, al; inc edx; out dx, al
        inc edx; mov al, bl; out dx, al; inc edx; mov al, bh; out dx, al
        inc edx; mov al, 0xe0; out dx, al; inc edx; mov al, 0x20; out dx, al; mov esi, 256
        sector: mov edx, 0x1f7; in al, dx; and al, 0x88; cmp al, 8; jne sector
        mov edx, 0x1f0; mov ecx, 256; rep insw; dec esi; jne sector
        inc ebx; cmp edi, {end}; jb read
        mov r11, {_RECORDS}
        again: mov esp, 0x7000; cmp qword ptr [r11], 0; je done
        lea rsi, {memory}; mov edi, {END - BYTES}; {copy}
        {";".join(wide_move(name, _AT[name]) for name in MASKS)}
        {";".join(f"mov {name}, [r11 + {_AT[name]}]" for name in GENERAL)}
        call qword ptr [r11]
        {";".join(wide_move(name, _AT[name], stores=True) for name in MASKS)}
        {";".join(f"mov [r11 + {_AT[name]}], {name}" for name in GENERAL)}
        lea rdi, {memory}; mov esi, {END - BYTES}; {copy}
        next: add r11, {_RECORD.itemsize}; jmp again
        fault: mov byte ptr [r11 + {_AT["status"]}], {Status.FAULT.value}; jmp next
        invalid: mov byte ptr [r11 + {_AT["status"]}], {INVALID}; jmp next
        done: .encoded 6687db; hlt
        interrupts: .short 511; .quad {_TABLES + 4 * PAGE}
    """
    return assemble("x86-64", text.replace(";", "\n"))


def _tables(driver):
    """Pages map to themselves, but of the 2 MiB round the memory, only one is present."""
    pages = np.zeros((4, 512), np.uint64)
    pages[0, 0], pages[1, 0] = _TABLES + PAGE + 3, _TABLES + 2 * PAGE + 3
    pages[2] = np.arange(512) << 21 | 0x83
    pages[2, END >> 21], pages[3, (END - 1) // PAGE % 512] = _TABLES + 3 * PAGE + 3, END - PAGE + 3
    handlers = (driver.symbols["invalid" if number == 6 else "fault"] for number in range(32))
    gates = (struct.pack("<4HQ", at & 0xFFFF, 8, 0x8E00, at >> 16, 0) for at in handlers)
    return pages.tobytes() + b"".join(gates)


def _vectors_of(batch):
    return [name for name in batch.registers if "mm" in name]


def _stub(image, batch):
    def moves(stores):
        slots = ((f"z{x[1:]}", _AT["vectors"] + 64 * n) for n, x in enumerate(_vectors_of(batch)))
        return b"".join(bytes.fromhex(wide_move(*each, stores).split()[1]) for each in slots)

    return moves(False) + image.code.removesuffix(b"\xc3") + moves(True) + b"\xc3"


def _fields(records, batch):
    vectors = dict(zip(_vectors_of(batch), records["vectors"].swapaxes(0, 1)))
    return {
        name: (vectors[name] if name in vectors else records[name])[:, : values.shape[1]]
        for name, values in batch.registers.items()
    }


def run(cases, folder):
    """An outcome for each image and batch. The batches are of one size."""
    stubs, records = b"", np.zeros((len(cases) + 1, cases[0][1].count), _RECORD)
    for (image, batch), rows in zip(cases, records):
        rows["entry"], rows["memory"] = _STUBS + len(stubs), batch.regions[0].data
        stubs += _stub(image, batch)
        for name, field in _fields(rows, batch).items():
            field[:] = batch.registers[name]
    disk = stubs.ljust(_RECORDS - _STUBS) + records.tobytes() + bytes(_READ)
    driver, assembler = (
        _driver(_RECORDS + records.nbytes),
        ["llvm-mc-22", "--triple=x86_64", "--filetype=obj"],
    )
    boot = subprocess.run(assembler, input=_BOOT.encode(), capture_output=True, check=True).stdout
    program = (driver.code + driver.data).ljust(_TABLES - IMAGE.start) + _tables(driver)
    files = {
        "boot": next(x.data for x in read_object(boot, "boot").sections.values() if x.is_code),
        "program": program,
        "disk": disk + bytes(-len(disk) % _CYLINDER),
        "settings": _SETTINGS.encode(),
        "commands": f'c\nwritemem "results" {_RECORDS} {records.nbytes}\nquit\n'.encode(),
    }
    (folder / "results").unlink(missing_ok=True)
    for name, contents in files.items():
        (folder / name).write_bytes(contents)
    command = ["env", "TERM=vt100", "bochs", "-q", "-f", "settings", "-rc", "commands"]
    subprocess.run(command, cwd=folder, input=b"", capture_output=True, timeout=120)
    after = np.fromfile(folder / "results", _RECORD).reshape(records.shape)
    return [
        Outcome(rows["status"], _fields(rows, batch), [rows["memory"]], {}, {})
        for (_, batch), rows in zip(cases, after)
    ]
