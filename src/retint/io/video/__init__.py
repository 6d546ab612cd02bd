"""Video files. Only `source`, `codecs`, `optional` and `sequence` can be imported without PyAV."""
