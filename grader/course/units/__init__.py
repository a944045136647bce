"""One module per unit, named `uNN_name`, each defining `UNIT`."""
