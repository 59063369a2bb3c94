"""A reader for each kind of file. Each gives the same tree of arrays, cells and structs."""
