"""Marking a platform's file in bounded memory, resumably, on one machine or on a Dask cluster."""
