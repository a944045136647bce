"""Students' code as text: reading answers out of files and cells, writing them, merging."""
