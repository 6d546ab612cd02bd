"""Video files. Only `source`, `codecs` and `sequence` can be imported without PyAV."""
