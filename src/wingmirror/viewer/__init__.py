"""The window for any game, which shows what the game's `Presentation` declares.

Start at `window`, whose loop reads input through `input_router` and draws through `renderer`.
Nothing here knows of the city. Panda3D is optional, so this module and `display` import without it.
"""
