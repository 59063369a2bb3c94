"""The objectives that both jobs share: those of the rates and the watts sent alone."""
