"""Learners that fine-tune a whole detector, as in the paper."""
