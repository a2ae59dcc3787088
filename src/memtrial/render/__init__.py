"""Tables as data, and one file a way of printing them."""
