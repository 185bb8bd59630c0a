"""The start screen: a name, and the choice to play alone, to host or to join."""
