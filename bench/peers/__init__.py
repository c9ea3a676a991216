"""Other renderers, drawing the same scenes for the speed benchmark."""
