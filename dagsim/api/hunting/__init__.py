"""The parts of `fuzz`: what to try, checking it, and keeping what is found."""
