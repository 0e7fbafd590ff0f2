"""A robot with no hardware: the shipped firmware and drivers, on models of the chips."""
