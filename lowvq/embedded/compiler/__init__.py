"""A compiler for the kernel language.

    types, source ─> expressions, frontend ─> tree ─┬─> c_data, c_expressions, c_functions ─> C99
                                                    └─> llvm ─> operations, checking ─> code that counts or traps

The front end specialises each kernel on the shapes and settings of its arguments, and refuses what breaks the rules.
"""
