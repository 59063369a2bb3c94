"""Tables as people and spreadsheets save them: cells, numbers, the table, its labels."""
