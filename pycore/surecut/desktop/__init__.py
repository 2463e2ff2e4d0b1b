"""What needs scikit-learn, pyarrow or Dask, and so runs only on the desktop."""
