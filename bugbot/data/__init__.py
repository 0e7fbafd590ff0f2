"""The files that users keep: samples, tables, recordings and images."""

import lazy_loader

__getattr__, _, _ = lazy_loader.attach(__name__, ["mat", "recording", "samples", "table"])
