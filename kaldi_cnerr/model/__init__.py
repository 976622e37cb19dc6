"""The CRF: encoding, training, inference, and the model on disk."""
