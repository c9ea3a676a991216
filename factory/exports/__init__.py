"""Writers for other tools' formats, and the readers that check them."""
