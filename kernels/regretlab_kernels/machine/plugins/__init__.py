"""What only users' own policies need: checked compiling, and more of Python and NumPy."""
