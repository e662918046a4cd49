"""This package serves pages to the browser, for the dashboard and for plugins."""
