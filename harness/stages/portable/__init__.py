"""The program inside a runner script. It runs in the image, where patchmill is not installed."""
