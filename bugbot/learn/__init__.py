"""Small neural nets, and the classifier and steering model made from them."""
