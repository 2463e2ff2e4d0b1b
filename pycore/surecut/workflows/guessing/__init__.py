"""Guessing the job and the columns' roles from a table, without importing the jobs."""
