"""What people read: results, questions and refusals, in the language of the request."""
