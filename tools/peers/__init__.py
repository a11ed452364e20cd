"""The Python tools that graphrun is checked and timed against, and the code that drives it."""
