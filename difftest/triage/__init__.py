"""From a function that LLVM gets wrong to what maintainers need: a pass, a test and a report."""
