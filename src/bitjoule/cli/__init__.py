"""The `bitjoule` command. Its modules import the library only inside a command, so `--help` is quick."""
