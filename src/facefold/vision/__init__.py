"""From a picture to its faces: packs, detectors, the face search, alignment and embedding."""
