"""One module for each kind of claim that a passage can make."""
