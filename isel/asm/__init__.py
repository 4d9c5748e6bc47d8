"""Assembly text: functions, data, and what the linker needs."""
