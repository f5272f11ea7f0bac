"""All file I/O: discovery, the manifest, diffs and safe writes."""
