"""The atlas: facts about known libraries, and the sources and upstreams that a user keeps beside it."""
