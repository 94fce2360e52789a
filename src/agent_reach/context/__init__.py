"""What was said: slots, turns and a summary for each conversation."""
