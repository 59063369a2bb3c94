"""What the RIS and power sides share: batches, methods, solving, results and comparisons."""
