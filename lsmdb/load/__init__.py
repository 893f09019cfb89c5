"""Files to clean frames and arrays. Nothing is imported here, so that checksums start fast."""
