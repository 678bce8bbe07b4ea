"""One module for each command. `who_can.py` is the command `who-can`: it has a function `who_can` and a `GROUP`."""
