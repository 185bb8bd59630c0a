# Panda3D's settings in a bundle, which has only its plug-ins for OpenGL and OpenAL.
plugin-path $THIS_PRC_DIR/..
load-display pandagl
audio-library-name p3openal_audio
