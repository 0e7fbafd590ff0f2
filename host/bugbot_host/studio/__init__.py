"""The studio: a browser page that is a thin face on the library."""
