"""Programs written against release 0.1.0, which every later version must run as they are.

Each stands alone and uses only public names. If one fails, mend cardmesh and not the program.
"""
