"""The mods that come with the city. Each uses only `wingmirror.mods`, and may be copied."""
