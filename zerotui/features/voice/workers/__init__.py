"""These modules run in the voice workers. The server never imports them."""
