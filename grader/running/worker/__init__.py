"""The process in which student code runs. It gets inputs, and never what is expected."""
