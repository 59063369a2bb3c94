"""The parts that both jobs share: those that read only the rates and the watts sent."""
