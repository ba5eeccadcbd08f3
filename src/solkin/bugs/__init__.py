"""Known bugs: their signatures, the matcher, and whether anything reaches the code that has one."""
