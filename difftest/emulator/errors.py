"""What the emulator refuses."""


class EmulatorError(Exception):
    """The base of the emulator's errors."""


class AssemblyError(EmulatorError):
    """The text could not be assembled, or the bytes do not say what the text did."""


class HostCannotRun(EmulatorError):
    """This machine cannot run the code natively."""


class UnsupportedInstruction(EmulatorError):
    """An instruction that has no translation."""

    def __init__(self, instruction: str) -> None:
        super().__init__(instruction)
        self.instruction = instruction

    def __str__(self) -> str:
        return f"the emulator cannot run `{self.instruction}`"
