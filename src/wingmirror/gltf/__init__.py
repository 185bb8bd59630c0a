"""Reads glTF 2.0 files into NumPy arrays, for levels and for models. It needs no Panda3D.

`reader.read_gltf` is the way in, and `scene.Gltf` is what it returns. Files are not trusted:
`source` keeps one within its folder, and `limits` has how large it may be.
"""
