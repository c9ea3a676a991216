"""The layouts that `check-folder --init` prints."""
