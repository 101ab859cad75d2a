"""Video, sound and pictures: decoding, shot detection and keyframes. Import the module that you need."""
