"""A plugin is a page for the browser that may use zerotui as far as it is allowed."""
