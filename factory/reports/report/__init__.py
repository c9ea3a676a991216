"""`framegate report`: one page on a run, passed or not."""
