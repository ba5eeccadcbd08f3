"""Comments written from code and from the comments of its nearest relatives (CCGRA)."""
