"""The statistics that several jobs share. Arrays in, arrays out."""
