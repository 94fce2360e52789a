"""Planning by the model, for the requests that the schemas alone cannot settle."""
