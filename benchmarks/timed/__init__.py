"""The parts of benchmarks/everything.py. Each takes its size, a folder of kept inputs, and a scratch folder."""
