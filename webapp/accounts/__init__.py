"""Who owns what: guests, users and API tokens."""
