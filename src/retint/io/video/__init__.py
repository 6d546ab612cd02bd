"""Video files. Only `film`, `kinds` and `sequence` can be imported without PyAV."""
