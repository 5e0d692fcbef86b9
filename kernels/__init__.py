"""The arithmetic, written once: Numba runs it, the profiler counts it, and the exporter turns it into C."""

if __name__ != "lowvq.kernels":
    raise ImportError("import lowvq.kernels: under another name these files would corrupt Numba's cache")
