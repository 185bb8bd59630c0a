"""What the city remembers in its store: players, their cars, and items that were put down."""
