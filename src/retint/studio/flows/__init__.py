"""The routes of the page's tabs, one module for each."""
