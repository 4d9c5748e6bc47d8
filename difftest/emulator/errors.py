"""What the emulator refuses."""


class EmulatorError(Exception):
    """The base of the emulator's errors."""


class AssemblyError(EmulatorError):
    """The text could not be assembled, or the bytes do not say what the text did."""


class HostCannotRun(EmulatorError):
    """This machine cannot run the code natively."""


class UnsupportedInstruction(EmulatorError):
    """An instruction that has no translation."""

    def __init__(self, instruction: str, extension: str | None = None) -> None:
        super().__init__(instruction, extension)
        self.instruction, self.extension = instruction, extension

    def __str__(self) -> str:
        origin = f", an instruction of {self.extension}" if self.extension else ""
        return f"the emulator cannot run `{self.instruction}`{origin}"
