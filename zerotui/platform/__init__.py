"""These modules hide how systems differ in files, processes, shells and the clipboard."""
