"""Known faults, injected into the real pipeline to grade the gate."""
