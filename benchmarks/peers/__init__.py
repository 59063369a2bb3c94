"""What researchers run today, as fast as we know how to write it with the same tools."""
