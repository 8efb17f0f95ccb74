"""All decoding: every part of the product gets its pixels here."""
