"""One module for each format, with a class `Writer` that meets `model.Writer`."""
