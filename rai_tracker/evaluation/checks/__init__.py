"""The checks that raise findings. Every `@check` in a file of this folder is run."""
