"""The networks that find faces in an image. Each is a `networks.Detector`."""
