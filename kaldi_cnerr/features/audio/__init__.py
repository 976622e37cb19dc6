"""Features from models that listen to the audio."""
