"""The `bitjoule` command. It imports the library only inside a command, so `--help` is quick."""
