"""Experiments that train a detector: the leak, the canary's false alarms, and what faults cost."""
