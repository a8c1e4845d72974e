"""The GPU back end. Only `gpu.find_gpu` and the disassembly import CuPy, and only when called."""
