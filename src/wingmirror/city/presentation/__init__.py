"""How the city looks, sounds and is controlled. Start at `declaration`, its `Presentation`.

The rules import only that module, which names the rest as plugins, so a server never loads Panda3D.
"""
